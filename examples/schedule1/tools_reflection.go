package main

import (
	"encoding/json"

	"github.com/gamebridge/gamebridge/schema"
)

// The arguments of the tools that reach Unity objects and .NET types by name.
type (
	object struct {
		Object string `json:"object_name" jsonschema:"minLength=1" jsonschema_description:"The name or path of an active GameObject."`
	}
	// A part is a component of an object, or the object itself.
	part struct {
		object
		Component string `json:"component_type,omitempty" jsonschema_description:"A component's type name, or part of it. Leave it out for the GameObject itself."`
	}
	component struct {
		Component string `json:"component_type" jsonschema:"minLength=1" jsonschema_description:"A component's type name, or part of it."`
	}
	objectComponent struct {
		object
		component
	}
	target struct {
		Object string `json:"object_name,omitempty" jsonschema_description:"The name or path of an active GameObject."`
		NPC    string `json:"npc_id,omitempty" jsonschema_description:"An id from s1_list_npcs. It wins over object_name."`
	}
	objectView struct {
		object
		Type string `json:"object_type" jsonschema:"default=GameObject" jsonschema_description:"Ignored by the mod."`
	}
	componentView struct {
		component
		target
		Depth int `json:"max_depth" jsonschema:"default=3" jsonschema_description:"How many levels to follow. 1 shows no values."`
	}
	memberPath struct {
		target
		Path      string `json:"member_path" jsonschema:"minLength=1" jsonschema_description:"Field and property names joined by dots, such as transform.position.x."`
		Component string `json:"component_type,omitempty" jsonschema_description:"The component at which the path starts. Leave it out for the GameObject itself."`
	}
	objectFilter struct {
		Name      string `json:"name_pattern,omitempty" jsonschema_description:"Text that the name must contain, in any letter case."`
		Tag       string `json:"tag,omitempty" jsonschema_description:"A Unity tag."`
		Layer     int    `json:"layer,omitempty" jsonschema_description:"A Unity layer's number."`
		Component string `json:"component_type,omitempty" jsonschema_description:"A component that it must have. An unknown type filters nothing."`
		Active    bool   `json:"active_only,omitempty" jsonschema_description:"Leave out inactive objects."`
	}
	exactComponent struct {
		Component string `json:"component_type" jsonschema:"minLength=1" jsonschema_description:"The exact full name of a type, as s1_search_types gives it."`
	}
	sceneFilter struct {
		Scene  string `json:"scene_name,omitempty" jsonschema_description:"A name from s1_list_scenes. Leave it out for every scene."`
		Active bool   `json:"active_only" jsonschema:"default=false" jsonschema_description:"Leave out inactive objects."`
		Depth  int    `json:"max_depth" jsonschema:"default=10" jsonschema_description:"How many levels of children to show. The mod may never answer if the tree goes much past 10."`
	}
	typeFilter struct {
		Pattern    string `json:"pattern" jsonschema:"minLength=1" jsonschema_description:"Text that the type's name must contain, in any letter case."`
		Components bool   `json:"component_types_only" jsonschema:"default=false" jsonschema_description:"Find only Unity components."`
	}
	visibility struct {
		Private bool `json:"include_private" jsonschema:"default=false" jsonschema_description:"Show private members too. The mod keeps to the first choice made for a type."`
	}
	memberFilter struct {
		Type   string `json:"type_name,omitempty" jsonschema_description:"A type's full name, or part of it. Give this or object_name."`
		Object string `json:"object_name,omitempty" jsonschema_description:"If this object is found, the members are those of GameObject."`
		visibility
	}
	exactType struct {
		Type string `json:"type_name" jsonschema:"minLength=1" jsonschema_description:"The exact full name of a type, as s1_search_types gives it."`
		visibility
	}
	field struct {
		part
		Field string `json:"field_name" jsonschema:"minLength=1,maxLength=1024" jsonschema_description:"The name of a field or property."`
	}
	componentProperty struct {
		part
		Property string `json:"property_name" jsonschema:"minLength=1,maxLength=1024" jsonschema_description:"The name of a property or field."`
	}
	newValue struct {
		Value json.RawMessage `json:"value" jsonschema_description:"The new value, as any JSON."`
	}
	fieldChange struct {
		field
		newValue
	}
	propertyChange struct {
		componentProperty
		newValue
	}
	methodCall struct {
		part
		Method     string            `json:"method_name" jsonschema:"minLength=1" jsonschema_description:"The name of a method, public or private."`
		Parameters []json.RawMessage `json:"parameters,omitempty" jsonschema_description:"Ignored by the mod."`
	}
	activation struct {
		part
		Active bool `json:"active" jsonschema_description:"True turns it on, false off."`
	}
	axes struct {
		X float64 `json:"x,omitempty"`
		Y float64 `json:"y,omitempty"`
		Z float64 `json:"z,omitempty"`
	}
	quaternion struct {
		axes
		W float64 `json:"w,omitempty"`
	}
	transformChange struct {
		object
		Position *axes       `json:"position,omitempty" jsonschema_description:"A point in the world."`
		Rotation *quaternion `json:"rotation,omitempty" jsonschema_description:"A quaternion."`
		Scale    *axes       `json:"scale,omitempty" jsonschema_description:"A factor for each axis."`
	}
)

var reflectionTools = []modTool{
	{"s1_list_scenes", reads, schema.For[none],
		"List the loaded scenes, each with its number of root objects."},
	{"s1_get_scene_objects", reads, schema.For[none],
		"List the objects of every scene by name and path. The list can be very long."},
	{"s1_get_scene_hierarchy", reads, schema.For[sceneFilter],
		"Get the tree of GameObjects in one scene or all. It can be very large, so start with a small max_depth."},
	{"s1_get_hierarchy", reads, schema.For[object],
		"Get the names of a GameObject's parent and children."},
	{"s1_find_gameobjects", reads, schema.For[objectFilter],
		"Find up to 1000 GameObjects, inactive ones too, with their transforms and component names."},
	{"s1_find_objects_by_type", reads, schema.For[exactComponent],
		"Find the objects that have a component of one type, with their paths and positions."},

	{"s1_inspect_object", reads, schema.For[objectView],
		"Get a GameObject's transform, children and components, with up to 20 public properties and 20 " +
			"fields of each."},
	{"s1_list_components", reads, schema.For[target],
		"List the components of a GameObject or an NPC. Give object_name or npc_id."},
	{"s1_get_component_by_type", reads, schema.For[objectComponent],
		"Check that a GameObject has a component, and get the component's type name."},
	{"s1_inspect_component", reads, schema.For[componentView],
		"Read a component's fields and properties, private ones too. With neither object_name nor npc_id, " +
			"the first such component in the game is read. A miss suggests similar names."},
	{"s1_get_member_value", reads, schema.For[memberPath],
		"Read one value at the end of a path of members. Give object_name or npc_id. A member that is null " +
			"is reported as not found."},

	{"s1_search_types", reads, schema.For[typeFilter],
		"Find up to 100 .NET types by name, with full name, base type and interfaces."},
	{"s1_list_members", reads, schema.For[memberFilter],
		"List the fields, properties and methods of a type, without values."},
	{"s1_inspect_type", reads, schema.For[exactType],
		"Describe a type in full: its kind, base type, interfaces, fields, properties and method signatures."},

	{"s1_get_field", reads, schema.For[field],
		"Read a field of a GameObject or its component. An unknown name reads as null."},
	{"s1_set_field", changes, schema.For[fieldChange],
		"BROKEN: meant to set a field. The mod does not convert the value, so this fails unless the member's " +
			"type is object or the value is null, which clears the member."},
	{"s1_get_component_property", reads, schema.For[componentProperty],
		"Read a property of a GameObject or its component. An unknown name reads as null."},
	{"s1_set_component_property", changes, schema.For[propertyChange],
		"BROKEN: meant to set a property. The mod does not convert the value, so this fails unless the " +
			"member's type is object or the value is null, which clears the member."},
	{"s1_call_method", runsAnything, schema.For[methodCall],
		"Run a method of a GameObject or its component. The mod passes no parameters, so only a method that " +
			"takes none runs. A null result may mean a void method, an exception or no such method."},
	{"s1_is_active", reads, schema.For[part],
		"Tell whether a GameObject or its component is on. An inactive GameObject is reported as not found."},
	{"s1_set_active", changes, schema.For[activation],
		"Turn a GameObject or its component on or off. A GameObject that is turned off cannot be found again " +
			"to turn it on."},
	{"s1_get_transform", reads, schema.For[object],
		"Get a GameObject's position, rotation and scale."},
}

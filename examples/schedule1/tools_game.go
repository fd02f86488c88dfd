package main

import "github.com/gamebridge/gamebridge/schema"

// The arguments of the tools for NPCs, the player, items, places and saves.
type (
	none     struct{}
	position struct {
		X float64 `json:"x" jsonschema_description:"From -10000 to 10000."`
		Y float64 `json:"y" jsonschema_description:"Height, from -10 to 1000."`
		Z float64 `json:"z" jsonschema_description:"From -10000 to 10000."`
	}
	place struct {
		Position position `json:"position" jsonschema_description:"A point in the world."`
	}
	npc struct {
		ID string `json:"npc_id" jsonschema:"minLength=1" jsonschema_description:"An id from s1_list_npcs, such as kyle_cooley."`
	}
	npcFilter struct {
		Filter string `json:"filter,omitempty" jsonschema:"enum=conscious,enum=unconscious,enum=in_building,enum=in_vehicle" jsonschema_description:"Which NPCs to list. The mod lets everyone through in_building and in_vehicle."`
	}
	npcMove struct {
		npc
		place
	}
	npcHealth struct {
		npc
		Health float64 `json:"health" jsonschema_description:"From 0 to 1000."`
	}
	item struct {
		ID string `json:"item_id" jsonschema:"minLength=1" jsonschema_description:"An id from s1_list_items, in the same letter case."`
	}
	itemFilter struct {
		Category string `json:"category,omitempty" jsonschema_description:"Ignored by the mod."`
	}
	itemStack struct {
		item
		Quantity float64 `json:"quantity" jsonschema:"default=1" jsonschema_description:"How many. The mod always reads 1."`
	}
	itemDrop struct {
		itemStack
		place
	}
	property struct {
		ID   string `json:"property_id,omitempty" jsonschema_description:"The property's id. Give this or property_name."`
		Name string `json:"property_name,omitempty" jsonschema_description:"The property's name."`
	}
	building struct {
		ID   string `json:"building_id,omitempty" jsonschema_description:"The building's id. Give this or building_name."`
		Name string `json:"building_name,omitempty" jsonschema_description:"The building's name."`
	}
	vehicle struct {
		ID string `json:"vehicle_id" jsonschema:"minLength=1" jsonschema_description:"The vehicle's id."`
	}
	logFilter struct {
		Last    int    `json:"last_n_lines,omitempty" jsonschema:"minimum=1" jsonschema_description:"Keep the last so many matching lines. Not with first_n_lines."`
		First   int    `json:"first_n_lines,omitempty" jsonschema:"minimum=1" jsonschema_description:"Keep the first so many matching lines."`
		Keyword string `json:"keyword,omitempty" jsonschema_description:"Text that a line must contain, in any letter case."`
		From    string `json:"from_timestamp,omitempty" jsonschema_description:"Earliest time, as HH:mm:ss or HH:mm:ss.fff. Any other form is ignored."`
		To      string `json:"to_timestamp,omitempty" jsonschema_description:"Latest time, in the same form."`
		Include string `json:"include_pattern,omitempty" jsonschema_description:"A .NET regular expression that a line must match, in any letter case."`
		Exclude string `json:"exclude_pattern,omitempty" jsonschema_description:"One that it must not match."`
	}
	saveSlot struct {
		Index int `json:"slot_index" jsonschema:"minimum=0" jsonschema_description:"A slot_index from s1_list_saves. The first is 0."`
	}
)

var gameTools = []modTool{
	{"s1_list_npcs", reads, schema.For[npcFilter],
		"List the NPCs, each with id, name, position, health and whether it is conscious."},
	{"s1_get_npc", reads, schema.For[npc],
		"Get one NPC's name, position, health, consciousness and GameObject name."},

	{"s1_get_player", reads, schema.For[none],
		"Get the player's position, rotation, health, money and network role. A save must be loaded."},
	{"s1_get_player_inventory", reads, schema.For[none],
		"List the items on the player's hotbar. The mod may never answer if it cannot turn an item into JSON."},
	{"s1_teleport_player", sets, schema.For[place],
		"Move the player to a point in the world."},

	{"s1_list_items", reads, schema.For[itemFilter],
		"List every kind of item, with id, name, description and stack limit. Category and price are " +
			"placeholders."},
	{"s1_get_item", reads, schema.For[item],
		"Get one kind of item by its id. Category, price and legal status are placeholders."},

	{"s1_get_game_state", reads, schema.For[none],
		"Get the current scene, the network role and the loaded mods. game_time is always 0."},
	{"s1_capture_logs", reads, schema.For[logFilter],
		"Read MelonLoader's log, filtered by time, keyword and patterns. Set a line limit: without one the " +
			"whole file comes back, and the mod logs each reply, so the next capture is larger still."},
	{"s1_list_saves", reads, schema.For[none],
		"List the save slots that are in use."},
	{"s1_load_save", changes, schema.For[saveSlot],
		"Load a save. The current game is left without saving. The reply comes when loading starts; " +
			"s1_get_game_state shows the scene Main once it is over."},
}

// stubs are the tools to which the mod would answer with a placeholder, a false success or a bare failure.
// They are never sent, which also saves the mod's pause.
var stubs = []modTool{
	{"s1_get_npc_position", reads, schema.For[npc],
		"The mod would give the origin for every NPC. s1_get_npc has the real position."},
	{"s1_teleport_npc", sets, schema.For[npcMove],
		"The mod cannot move an NPC. s1_teleport_player moves the player."},
	{"s1_set_npc_health", sets, schema.For[npcHealth],
		"The mod cannot set an NPC's health."},
	{"s1_add_item_to_player", adds, schema.For[itemStack],
		"The mod cannot give the player an item."},
	{"s1_spawn_item", adds, schema.For[itemDrop],
		"The mod cannot put an item in the world."},
	{"s1_list_properties", reads, schema.For[none],
		"The mod cannot list the properties. Search for their objects by name with s1_find_gameobjects."},
	{"s1_get_property", reads, schema.For[property],
		"The mod cannot describe a property. Use s1_find_gameobjects, then s1_inspect_object."},
	{"s1_list_buildings", reads, schema.For[none],
		"The mod cannot list the buildings. Search for their objects by name with s1_find_gameobjects."},
	{"s1_get_building", reads, schema.For[building],
		"The mod cannot describe a building. Use s1_find_gameobjects, then s1_inspect_object."},
	{"s1_list_vehicles", reads, schema.For[none],
		"The mod cannot list the vehicles. Search for their objects by name with s1_find_gameobjects."},
	{"s1_get_vehicle", reads, schema.For[vehicle],
		"The mod cannot describe a vehicle. Use s1_find_gameobjects, then s1_inspect_object."},
	{"s1_set_transform", sets, schema.For[transformChange],
		"The mod cannot move, turn or scale a GameObject. s1_teleport_player moves the player."},
}

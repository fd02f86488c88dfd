package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	invopop "github.com/invopop/jsonschema"
)

// The methods by which a type tells invopop about itself.
type (
	selfDescribed interface{ JSONSchema() *invopop.Schema }
	aliased       interface{ JSONSchemaAlias() any }
	extended      interface{ JSONSchemaExtend(*invopop.Schema) }
)

// reflectLevel asks invopop about t, with a blank for each type inside it:
// shown the whole of a type that contains itself, invopop overflows the stack.
// Custom says that a method of t has a hand in the schema.
func reflectLevel(t reflect.Type, custom bool) (n *node, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("JSON cannot hold a %v (%v); leave it out with `json:\"-\"`", t, p)
		}
	}()
	reflector := invopop.Reflector{Anonymous: true, DoNotReference: true, Lookup: leaveBlank}
	level := reflector.ReflectFromType(t)
	if !custom {
		return outline(level), nil
	}
	doc, err := level.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return new(reader).read(doc)
}

// leaveBlank is a Lookup, the one hook that runs before invopop follows a
// pointer or an alias. The reference leads nowhere, so it allows anything.
func leaveBlank(t reflect.Type) invopop.ID {
	if t.Kind() == reflect.Slice && t.Name() == "" {
		return invopop.EmptyID // JSONSchemaExtend methods expect a slice to have Items.
	}
	return "blank"
}

// outline copies the little that invopop says of an ordinary type. Going
// through JSON, as for a custom one, would be most of the cost of start-up.
func outline(level *invopop.Schema) *node {
	n := &node{kinds: kindsNamed(level.Type), closed: level.Properties != nil}
	if level.ContentEncoding != "" {
		n.setRule("contentEncoding", quote(level.ContentEncoding))
	}
	if level.MinItems != nil {
		length := strconv.FormatUint(*level.MinItems, 10)
		n.setRule("minItems", length)
		n.setRule("maxItems", length)
	}
	for pair := level.Properties.Oldest(); pair != nil; pair = pair.Next() {
		property := pair.Value
		if len(property.OneOf) > 0 { // It is nullable.
			property = property.OneOf[0]
		}
		n.put(pair.Key, member{
			&node{kinds: kindAny, description: property.Description}, slices.Contains(level.Required, pair.Key),
		})
	}
	return n
}

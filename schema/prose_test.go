package schema_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/schema"
)

// describeTagged returns the description of a number field with the given tags.
func describeTagged(t *testing.T, tags string) (string, error) {
	t.Helper()
	field := reflect.StructField{Name: "X", Type: reflect.TypeFor[int](), Tag: reflect.StructTag(tags)}
	s, err := schema.ForType(reflect.StructOf([]reflect.StructField{field}))
	if err != nil {
		return "", err
	}
	return gjson.Get(published(t, s), "properties.X.description").Str, nil
}

func TestProseInAJSONSchemaTagIsTheDescription(t *testing.T) {
	for _, prose := range []string{
		"The player's name", "City to get time for (nyc, sf, or boston)", "confidence, between 0 and 1",
		"description of the day's weather", "the name is required", "maximum distance", "How many, default 5",
		"How many (default=5)", "Mode, 0=off, 1=on", "Facing, N=north, S=south", "Up to 1,000", "-1 for none",
		"x,y,z", "latitude", "Title", "time", "玩家的名字", `A path, such as C:\, or none`, "Seed, optional",
	} {
		got, err := describeTagged(t, fmt.Sprintf("jsonschema:%q", prose))
		if got != prose || err != nil {
			t.Errorf("%q: got %q, %v", prose, got, err)
		}
	}
}

func TestWhatMayBeAMistypedRuleIsNotProse(t *testing.T) {
	for _, tag := range []string{
		"min=1", "reqired", "Required", "unique", "optional", "readOnly", "minimum", "=1", "colour=red", "-,x",
		"minimum = 1", " minimum=1", "minimum:1", "minimum: 1", "minimum 1", "max 10", "minimum>=1", "enum,a,b",
		"required, nullable", "required nullable", "required minimum=1", "required;minimum=1", "required,The name",
		"The name,required", "The name,reqired", "The count,minimum=1", "The count, minimum=1",
		"The count, defalt=1", "The count,type=string", "The count minimum=1", "minimum=1, the count", " ",
	} {
		if got, err := describeTagged(t, fmt.Sprintf("jsonschema:%q", tag)); err == nil {
			t.Errorf("%q was taken, with the description %q", tag, got)
		}
	}
}

func TestProseBesideOtherTags(t *testing.T) {
	for _, tags := range []string{
		`jsonschema:"Metres east" jsonschema_description:"Metres east"`,
		`jsonschema:"Metres east" description:"For another library"`,
	} {
		got, err := describeTagged(t, tags)
		check.Equal(t, err, nil)
		check.Equal(t, got, "Metres east")
	}
	_, err := describeTagged(t, `jsonschema:"Metres east" jsonschema_description:"Metres west"`)
	check.Says(t, err, "two descriptions")
	_, err = describeTagged(t, `jsonschema:"How many (default=5)" default:"5"`)
	check.Says(t, err, "default tag")
}

package schema_test

import (
	"encoding/json"
	"fmt"
	"image"
	"math/big"
	"net"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	invopop "github.com/invopop/jsonschema"

	"github.com/gamebridge/gamebridge/schema"
)

type tree struct {
	Kids []tree `json:"kids"`
}

type (
	lists       []lists
	page[T any] struct{ Item T }
	colour      string
	level       int
	label       struct{ text string }
	extended    struct {
		Size  uint8
		Names []string
	}
)

func (colour) JSONSchema() *invopop.Schema {
	return &invopop.Schema{Type: "string", Description: "A colour", Enum: []any{"red", "blue"}}
}

func (level) JSONSchemaExtend(s *invopop.Schema) { s.Maximum = "9" }

func (label) JSONSchemaAlias() any { return "" }

func (l *label) UnmarshalJSON(raw []byte) error { return json.Unmarshal(raw, &l.text) }

func (extended) JSONSchemaExtend(s *invopop.Schema) {
	s.Properties.Value("Size").Maximum = "5"
	s.Properties.Value("Names").Items.Enum = []any{"a"}
}

func TestForPublishesEachTypePortably(t *testing.T) {
	const closed = `,"additionalProperties":false}`
	for _, c := range []struct {
		schema *schema.Schema
		want   string
	}{
		{mustFor[page[any]](t), `{}`},
		{mustFor[page[json.RawMessage]](t), `{}`},
		{mustFor[page[*big.Int]](t), `{}`},
		{mustFor[page[[]any]](t), `{"type":"array","items":{}}`},
		{mustFor[*page[*int]](t), `{"type":"integer"}`},
		{mustFor[page[int16]](t), `{"type":"integer","minimum":-32768,"maximum":32767}`},
		{mustFor[page[uint8]](t), `{"type":"integer","minimum":0,"maximum":255}`},
		{mustFor[page[[2]bool]](t), `{"type":"array","minItems":2,"maxItems":2,"items":{"type":"boolean"}}`},
		{mustFor[page[uint]](t), `{"type":"integer","minimum":0}`},
		{mustFor[page[json.Number]](t), `{"type":"number"}`},
		{mustFor[page[time.Duration]](t), `{"type":"integer","description":"In nanoseconds."}`},
		{mustFor[page[time.Time]](t), `{"type":"string","format":"date-time"}`},
		{mustFor[page[net.IP]](t), `{"type":"string"}`},
		{mustFor[page[[]byte]](t), `{"type":"string","contentEncoding":"base64"}`},
		{mustFor[page[map[string]any]](t), `{"type":"object","properties":{}}`},
		{mustFor[page[map[int]bool]](t), `{"type":"object","properties":{},"additionalProperties":{"type":"boolean"}}`},
		{mustFor[page[struct{}]](t), `{"type":"object","properties":{}` + closed},
		{mustFor[page[page[bool]]](t), `{"type":"object","properties":{"Item":{"type":"boolean"}},"required":["Item"]` + closed},
		{mustFor[page[tree]](t), `{"type":"object","properties":{"kids":{"type":"array","items":{"type":"object","properties":{}}}},"required":["kids"]` + closed},
		{mustFor[page[lists]](t), `{"type":"array","items":{"type":"array","items":{}}}`},
		{mustFor[page[colour]](t), `{"type":"string","description":"A colour","enum":["red","blue"]}`},
		{mustFor[page[level]](t), `{"type":"integer","maximum":9}`},
		{mustFor[page[label]](t), `{"type":"string"}`},
		{mustFor[page[extended]](t), `{"type":"object","properties":{"Size":{"type":"integer","minimum":0,"maximum":5},` +
			`"Names":{"type":"array","items":{"type":"string","enum":["a"]}}},"required":["Size","Names"]` + closed},
	} {
		want := `{"type":"object","properties":{"Item":` + c.want + `},"required":["Item"]` + closed
		if got := published(t, c.schema); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestTagsArePublishedExactlyAndInOrder(t *testing.T) {
	type embedded struct {
		Z    bool `json:"z" jsonschema_description:"Shadowed"`
		Deep bool `json:"deep,omitempty" jsonschema:"required,title=Deep"`
	}
	type tagged struct {
		Z int64 `json:"z,omitzero" jsonschema:"maximum=9007199254740993" jsonschema_description:"One, <two>"`
		embedded
		List   []int          `json:"list" jsonschema:"minItems=1,minimum=1,default=1,default=2"`
		Empty  []string       `json:"empty" jsonschema:"default=[]"`
		Code   string         `json:"code" jsonschema:"description=a\\, b,pattern=^\\d{1\\,3}=?$,default=007,example=1"`
		Off    bool           `json:"off" jsonschema:"default=false"`
		Wait   time.Duration  `json:"wait" jsonschema:"maximum=1m,default=5s" jsonschema_description:"Pause"`
		Any    any            `json:"any" jsonschema:"default=5"`
		Map    map[string]int `json:"map" jsonschema:"default={\"a\":1}"`
		Gone   chan int       `json:"-"`
		Hidden func()         `jsonschema:"-"`
	}
	const want = `{"type":"object","properties":{` +
		`"z":{"type":"integer","description":"One, <two>","maximum":9007199254740993},` +
		`"deep":{"type":"boolean","title":"Deep"},` +
		`"list":{"type":"array","minItems":1,"default":[1,2],"items":{"type":"integer","minimum":1}},` +
		`"empty":{"type":"array","default":[],"items":{"type":"string"}},` +
		`"code":{"type":"string","description":"a, b","pattern":"^\\d{1,3}=?$","default":"007","examples":["1"]},` +
		`"off":{"type":"boolean","default":false},` +
		`"wait":{"type":"integer","description":"Pause. In nanoseconds.","maximum":60000000000,"default":5000000000},` +
		`"any":{"default":5},` +
		`"map":{"type":"object","default":{"a":1},"properties":{},"additionalProperties":{"type":"integer"}}` +
		`},"required":["deep"],"additionalProperties":false}`
	if got := published(t, mustFor[tagged](t)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// Loop is exported so that it may be embedded by pointer.
type Loop struct{ *Loop }

func TestTypesThatJSONCannotFillAreRefusedByName(t *testing.T) {
	type left struct{ X int }
	type right struct{ X int }
	type pointer *pointer
	assertMentions(t, errorFor[page[page[chan int]]](), "schema_test.page[", "field Item: field Item: JSON cannot hold a chan int")
	assertMentions(t, errorFor[page[[][]func()]](), "field Item", "func()")
	assertMentions(t, errorFor[page[fmt.Stringer]](), "field Item", "use any")
	assertMentions(t, errorFor[page[map[bool]int]](), "field Item", "keys of type bool")
	assertMentions(t, errorFor[page[*url.URL]](), "field Item", "use a string")
	assertMentions(t, errorFor[page[pointer]](), "field Item", "named pointer")
	assertMentions(t, errorFor[page[map[string][]pointer]](), "field Item", "named pointer")
	assertMentions(t, errorFor[Loop](), "field Loop", "embeds itself")
	assertMentions(t, errorFor[struct{ *left }](), "field left", "unexported")
	assertMentions(t, errorFor[struct {
		left
		right
	}](), `both called "X"`)
	for _, err := range []error{errorFor[int](), errorFor[any](), errorFor[[]item](), errorFor[time.Time]()} {
		assertMentions(t, err, "want a struct or a map")
	}
}

func TestBadTagsAreRefusedByField(t *testing.T) {
	number, text, list := reflect.TypeFor[uint8](), reflect.TypeFor[string](), reflect.TypeFor[[]int]()
	for _, c := range []struct {
		typ       reflect.Type
		tag, want string
	}{
		{number, `jsonschema:"min=1"`, "did you mean minimum?"},
		{number, `jsonschema:"How many to add,minimum=1"`, "jsonschema_description"},
		{number, `jsonschema:"description=One, two"`, `write a comma in a value as \\,`},
		{number, `jsonschema:"default=abc"`, `bad default: want an integer (at least 0, at most 255), got "abc"`},
		{number, `jsonschema:"default=0,minimum=1"`, "bad default"},
		{number, `jsonschema:"default=1,default=2"`, "more than one default"},
		{number, `jsonschema:"maximum=300"`, "at most 255"},
		{number, `jsonschema:"minimum=+5"`, "want an integer"},
		{number, `jsonschema:"minimum=5,maximum=4"`, "no value fits"},
		{number, `jsonschema:"multipleOf=0"`, "above 0"},
		{number, `jsonschema:"enum=1.5"`, "want an integer"},
		{number, `jsonschema:"minLength=1"`, "does not apply to an integer"},
		{number, `jsonschema:"minimum"`, "want minimum=VALUE"},
		{number, `jsonschema:"required=false"`, "takes no value"},
		{number, `json:"a b"`, "refuse the property name"},
		{number, `json:",inline"`, "no inline option"},
		{number, `json: "a"`, "json tag is malformed"},
		{text, `jsonschema:"pattern=^a{1\,3}$"`, "jsonschema tag is malformed"},
		{text, `jsonschema:"pattern=^a{1,3}$"`, "unknown keyword"},
		{text, `jsonschema:"pattern=(?=a)"`, "error parsing regexp"},
		{text, `jsonschema:"maxLength=1.5"`, "want a count"},
		{text, `jsonschema:"enum=a,default=b"`, `want one of "a"`},
		{text, `jsonschema:"minItems=1"`, "does not apply to a string"},
		{list, `jsonschema:"default=1,default=x"`, "[1]: want an integer"},
		{list, `jsonschema:"pattern=a"`, "does not apply to an integer"},
	} {
		field := reflect.StructField{Name: "Amount", Type: c.typ, Tag: reflect.StructTag(c.tag)}
		err := schema.Describe(reflect.StructOf([]reflect.StructField{field}))
		assertMentions(t, err, "field Amount: ", c.want)
	}
}

type (
	octet       byte
	sometimesID struct{ N int }
)

func (s *sometimesID) MarshalText() ([]byte, error) { return fmt.Append(nil, s.N), nil }

type result struct {
	*item
	All     everything
	Limited int `jsonschema:"minimum=5,default=7" jsonschema_description:"Kept"`
	List    []*item
	Grid    [][]colour
	Lists   lists
	Map     map[string][]int
	Bytes   []byte
	Octets  []octet
	Big     *big.Int
	IP      net.IP
	URL     url.URL
	Err     error
	Label   label
	ID      sometimesID
	Quoted  *float64 `json:",string"`
	Odd     int      `json:"odd name"`
	Hidden  int      `jsonschema:"-"`
}

func TestOutputAcceptsWhateverEncodingJSONWrites(t *testing.T) {
	doc, err := schema.Output[*result]()
	if err != nil {
		t.Fatal(err)
	}
	assertPortable(t, doc)
	full := result{
		item: &item{}, All: everything{Next: &everything{}, Items: []item{{}}, Tags: []string{"", ""}, ID: 1, Wait: 1, Number: "1.5"},
		List: []*item{nil, {}}, Grid: [][]colour{nil, {"green"}}, Lists: lists{nil, {nil}}, Map: map[string][]int{"a": nil},
		Bytes: []byte{1}, Octets: []octet{1}, Big: big.NewInt(1), IP: net.IPv6loopback, Err: fmt.Errorf("failed"), Quoted: new(float64),
	}
	compiled := reference(t, doc)
	for _, v := range []any{result{}, full, &full} {
		if err := compiled.Validate(exact(t, marshal(t, v))); err != nil {
			t.Error(err)
		}
	}
	if compiled.Validate(exact(t, []byte(`{"Limited":"five"}`))) == nil {
		t.Errorf("types are lost in %s", doc)
	}
	if len(compiled.Required) > 0 || compiled.AdditionalProperties != nil || compiled.Properties["Limited"].Description != "Kept" {
		t.Errorf("got %s", doc)
	}
	_, err = schema.Output[[]item]()
	assertMentions(t, err, "want a struct or a map")
}

func TestARecursiveRootIsPublishedOnceAndCheckedAllTheWayDown(t *testing.T) {
	s := mustFor[tree](t)
	const want = `{"type":"object","properties":{"kids":{"type":"array","items":{"type":"object","properties":{}}}},"required":["kids"],"additionalProperties":false}`
	if got := published(t, s); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	assertOutcomes(t, s, [][2]string{{`{"kids":[{"kids":[{}]}]}`, "kids[0].kids[0].kids: missing; want an array"}})
}

func TestTypesOfOneNameKeepTheirOwnSchemas(t *testing.T) {
	type Point struct{ Name string }
	type both struct {
		Theirs image.Point
		Ours   Point
	}
	assertOutcomes(t, mustFor[both](t), [][2]string{{`{"Theirs":{"X":1,"Y":2},"Ours":{"Name":"a"}}`, ""}})
}

func TestANullableFieldKeepsItsDescriptionAndOneType(t *testing.T) {
	s := mustFor[struct {
		Tags []string `jsonschema:"nullable" jsonschema_description:"Null clears them"`
	}](t)
	if got := published(t, s); !strings.Contains(got, `"Tags":{"type":"array","description":"Null clears them","items":{"type":"string"}}`) {
		t.Errorf("got %s", got)
	}
	assertOutcomes(t, s, [][2]string{{`{"Tags":null}`, ""}})
}

func TestTypesPastALimitAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a type with 32,768 fields")
	}
	deep, wide := reflect.TypeFor[int](), reflect.TypeFor[int]()
	for range 64 {
		deep = reflect.SliceOf(deep)
	}
	for range 15 {
		wide = reflect.StructOf([]reflect.StructField{{Name: "A", Type: wide}, {Name: "B", Type: wide}})
	}
	assertMentions(t, schema.Describe(reflect.MapOf(reflect.TypeFor[string](), deep)), "64 levels")
	assertMentions(t, schema.Describe(wide), "256 KiB")
}

type palette []string

func (palette) JSONSchema() *invopop.Schema {
	return &invopop.Schema{Type: "array", Default: []string{"red"}, Items: &invopop.Schema{Type: "string", Pattern: "^[a-z]+$"}}
}

func TestATagAddsToTheRulesThatATypeGivesItself(t *testing.T) {
	s := mustFor[struct {
		P palette `jsonschema:"maxLength=3"`
	}](t)
	assertOutcomes(t, s, [][2]string{
		{`{}`, `{"P":["red"]}`},
		{`{"P":["blue"]}`, `P[0]: want a string (length at most 3, matching "^[a-z]+$"), got "blue"`},
	})
}

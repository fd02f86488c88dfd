package schema_test

import (
	"strings"
	"testing"

	"github.com/gamebridge/gamebridge/schema"
)

func refusalOf[T any]() error {
	_, err := schema.For[T]()
	return err
}

func TestTagsThatWouldSilentlyDoNothingAreRefused(t *testing.T) {
	for want, err := range map[string]error{
		"begin x with a capital": refusalOf[struct{ x, y int }](),
		"remove the space": refusalOf[struct {
			X int `json:"x,\tomitempty"` //nolint:staticcheck // this is the slip; go vet would catch a space
		}](),
		"jsonschema_description": refusalOf[struct {
			X int `description:"East"`
		}](),
		`jsonschema:"default=`: refusalOf[struct {
			X int `default:"3"`
		}](),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

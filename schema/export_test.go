package schema

import "reflect"

// Describe is For for a type made at run time, which can have tags that go vet refuses.
func Describe(t reflect.Type) error {
	_, err := describeRoot(t, false)
	return err
}

// ForType is like Describe, and also returns the schema.
func ForType(t reflect.Type) (*Schema, error) {
	root, err := describeRoot(t, false)
	if err != nil {
		return nil, err
	}
	return publish(root)
}

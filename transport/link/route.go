package link

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/internal/jsonx"
)

// A route is where one call goes over HTTP.
type route struct {
	verb, target string
	params       json.RawMessage // those left for the body
}

func (r route) hasBody() bool {
	return r.verb != http.MethodGet && r.verb != http.MethodHead && r.verb != http.MethodDelete
}

var validRoute = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Z]+ /([^{}?]|\{[^{}]+\})*$`)
})

// routes maps methods to patterns such as "GET /items/{id}".
type routes map[string]string

// newRoutes copies patterns. It never returns nil.
func newRoutes(patterns map[string]string) routes {
	return maps.Collect(maps.All(patterns))
}

func (r routes) find(method string) (pattern string, err error) {
	pattern, ok := r[method]
	if len(r) == 0 && validRoute().MatchString(method) {
		return method, nil
	}
	switch {
	case !ok:
		return "", fmt.Errorf("the link has no route for %q; add one", method)
	case !validRoute().MatchString(pattern):
		return "", fmt.Errorf("the route %q should be a verb and a path, like %q", pattern, "GET /items/{id}")
	}
	return pattern, nil
}

func (r routes) err() error {
	var errs []error
	for _, method := range slices.Sorted(maps.Keys(r)) {
		if _, err := r.find(method); err != nil {
			errs = append(errs, fmt.Errorf("method %q: %w", method, err))
		}
	}
	return errors.Join(errs...)
}

// fillRoute places params in a valid pattern.
func fillRoute(pattern string, params json.RawMessage) (route, error) {
	verb, rest, _ := strings.Cut(pattern, " ")
	r, args := route{verb: verb, params: params}, jsonx.Parse(params)
	inURL := !r.hasBody() || strings.Contains(rest, "{")
	if inURL && len(params) > 0 && (!json.Valid(params) || !args.IsObject() && args.Type != gjson.Null) {
		return route{}, fmt.Errorf("the parameters of %q go in the URL, so they must be a JSON object", pattern)
	}
	var used []string
	for rest != "" {
		literal, after, found := strings.Cut(rest, "{")
		r.target += literal
		if !found {
			break
		}
		var name string
		name, rest, _ = strings.Cut(after, "}")
		// Escaping leaves dots alone, and servers resolve them.
		segment := asText(args.Get(gjson.Escape(name)))
		if segment == "" || segment == "." || segment == ".." {
			return route{}, fmt.Errorf("the parameter %q goes in the URL's path, so it cannot be missing, empty, "+
				"%q or %q", name, ".", "..")
		}
		r.target, used = r.target+url.PathEscape(segment), append(used, name)
	}
	if len(used) > 0 {
		r.params = jsonx.Without(args, used...)
	}
	if !r.hasBody() {
		r.target, r.params = r.target+"?"+query(r.params), nil
	}
	return r, nil
}

// query repeats a key for each item of an array.
func query(params json.RawMessage) string {
	values := url.Values{}
	for key, value := range jsonx.Parse(params).Map() {
		for _, item := range value.Array() { // a lone value is one item, and null none
			values.Add(key, asText(item))
		}
	}
	return values.Encode()
}

func asText(v gjson.Result) string {
	if v.Type == gjson.String || v.Type == gjson.Null {
		return v.Str
	}
	return v.Raw
}

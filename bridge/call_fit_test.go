package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

var notice = regexp.MustCompile(`(?s)^\[Cut: this is bytes \d+ to (\d+) of \d+\. (?:Read on with read_result \{"handle":"(\w+)")?.*?\]\n\n`)

// held returns a bridge whose tool "big" returns text, that tool's result, and its handle.
func held(t testing.TB, limit int, text string) (b *bridge.Bridge, first, handle string) {
	b = newBridge(t, &bridge.Options{MaxResultBytes: limit})
	addText(b, bridge.Tool{Name: "big"}, text)
	b.AddReadResult()
	first = call(t, b, "big", "")
	return b, first, notice.FindStringSubmatch(first)[2]
}

func TestPagesOfACutResultAreValidWithinTheLimitAndAddUpToIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads thousands of pages")
	}
	texts := rapid.StringOfN(rapid.SampledFrom([]rune("a\n\"é世😀")), 3000, 6000, -1)
	for seed := range 20 {
		text, limit := texts.Example(seed), rapid.IntRange(1, 2999).Example(seed)
		b, page, handle := held(t, limit, text)
		var whole strings.Builder
		for {
			if !utf8.ValidString(page) || limit >= 400 && len(page) > limit {
				t.Fatalf("seed %d: a page of %d bytes under a limit of %d: %q", seed, len(page), limit, page)
			}
			whole.WriteString(notice.ReplaceAllString(page, ""))
			cut := notice.FindStringSubmatch(page)
			if cut == nil {
				break
			}
			page = call(t, b, "read_result", fmt.Sprintf(`{"handle":%q,"offset":%s}`, handle, cut[1]))
		}
		check.Equal(t, whole.String(), text)
	}
}

func TestCutJSONIsOutlinedAndReadByPointerOrSearch(t *testing.T) {
	text := `{"a/b":{"id":9007199254740993},"logs":[` + strings.Repeat(`{"line":"all is well"},`, 999) + `{"line":"Disk (C:) FULL"}]}`
	b, first, handle := held(t, 2000, text)
	check.Says(t, first, text[:500], fmt.Sprint("of ", len(text)), `"/logs": array of 1000`, `"/a~1b/id": 9007199254740993`, `"/logs/0/line"`)
	read := func(args string) string { return fmt.Sprintf(`{"handle":%q,%s}`, handle, args) }

	check.Equal(t, call(t, b, "read_result", read(`"pointer":"/a~1b"`)), `{"id":9007199254740993}`)
	check.Equal(t, call(t, b, "read_result", read(`"pointer":"/logs/999/line"`)), "Disk (C:) FULL")
	check.Says(t, call(t, b, "read_result", read(`"pointer":"/logs"`)), `Call again with "offset"`)
	check.Says(t, call(t, b, "read_result", read(`"search":"(c:) full"`)), fmt.Sprint("offset ", strings.Index(text, "(C:)")), "1 matches")
	many := call(t, b, "read_result", read(`"search":"well"`))
	check.Says(t, many, "more matches")
	check.Equal(t, len(many) <= 2000, true)
	check.Says(t, failure(t, b, "read_result", read(`"pointer":"/log"`)), `no member "log"`, `"/logs"`)
	check.Says(t, failure(t, b, "read_result", read(`"offset":999999`)), "past the end")
	check.Says(t, failure(t, b, "read_result", `{"handle":"GUESS"}`), "no result has this handle")
}

func TestTextAndErrorsPastTheLimitAreCutUnlessTheToolIsUncapped(t *testing.T) {
	b, text := newBridge(t, nil), strings.Repeat("x", 65537)
	addText(b, bridge.Tool{Name: "big"}, text)
	b.AddReadResult()
	addText(b, bridge.Tool{Name: "fits"}, text[1:])
	addText(b, bridge.Tool{Name: "exempt", Uncapped: true}, text)
	bridge.Add(b, bridge.Tool{Name: "fails"}, func(context.Context, none) (string, error) { return "", &link.GameError{Message: text} })

	check.Says(t, call(t, b, "big", "")[:200], "of 65537", "read_result")
	check.Equal(t, call(t, b, "fits", ""), text[1:])
	check.Equal(t, call(t, b, "exempt", ""), text)
	err := failure(t, b, "fails", "")
	check.Equal(t, len(err.Error()) <= 65536 && errors.As(err, new(*link.GameError)), true)
}

func TestImagesPastTheLimitAreLeftOutAndSaidToBe(t *testing.T) {
	b := newBridge(t, nil)
	bridge.Add(b, bridge.Tool{Name: "shot"}, func(context.Context, none) (bridge.Image, error) {
		return bridge.Image{Data: make([]byte, 8<<20+1)}, nil
	})
	result, _ := b.Call(t.Context(), bridge.Request{Name: "shot"})
	check.Says(t, result.Text, "left out")
	check.Equal(t, len(result.Images), 0)
}

func TestHeldResultsAreBoundedInAgeCountAndBytes(t *testing.T) {
	for name, c := range map[string]struct {
		size, laterCalls int
		wait             time.Duration
	}{"age": {size: 2000, wait: 15 * time.Minute}, "count": {size: 2000, laterCalls: 256}, "bytes": {size: 16 << 20, laterCalls: 4}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, _, handle := held(t, 1000, strings.Repeat("x", c.size))
				args := fmt.Sprintf(`{"handle":%q}`, handle)
				for range c.laterCalls - 1 {
					call(t, b, "big", "")
				}
				time.Sleep(c.wait - time.Second)
				call(t, b, "read_result", args)

				call(t, b, "big", "")
				time.Sleep(2 * time.Second)
				check.Says(t, failure(t, b, "read_result", args), "expired")
			})
		})
	}
}

func TestALongFailureIsCutForAClientThatWouldDropItsMiddle(t *testing.T) {
	b := newBridge(t, nil)
	b.AddReadResult()
	bridge.Add(b, bridge.Tool{Name: "fail"}, func(context.Context, none) (none, error) {
		return none{}, errors.New(strings.Repeat("x", 20000))
	})
	for client, cut := range map[string]bool{"claude-code": true, "other": false} {
		_, err := b.Call(t.Context(), bridge.Request{Name: "fail", ClientName: client})
		check.Equal(t, [2]bool{len(err.Error()) < 10000, strings.Contains(err.Error(), "read_result")}, [2]bool{cut, cut})
	}
}

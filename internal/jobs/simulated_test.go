package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/transport/link"
)

type unit struct {
	ID   int    `json:"id"`
	HP   int    `json:"hp"`
	Name string `json:"name"`
	Text string `json:"text"`
}

// A world is a simulated game with no events. After the player's turn, the other
// side's lasts for two looks at the state.
type world struct {
	Turn     string `json:"turn"`
	Units    []unit `json:"units"`
	Gold     int    `json:"gold"`
	thinking int
}

func (w *world) Call(_ context.Context, req link.Request) (json.RawMessage, error) {
	id := int(gjson.GetBytes(req.Params, "id").Int())
	switch req.Method {
	case "attack":
		w.Units[id].HP, w.Gold, w.Turn, w.thinking = w.Units[id].HP-1, w.Gold+1, "foe", 2
	case "get_state":
		if w.thinking--; w.thinking == -1 && w.Turn == "foe" {
			w.Turn = "me"
			w.Units[w.Gold*7%len(w.Units)].HP -= 2
		}
		return json.Marshal(w)
	case "npc_heal":
		w.Units[id].HP += 50
	}
	return []byte(`{"ok":true}`), nil
}

// simulated returns the bridge to a world of about size bytes, with so many more tools.
func simulated(size, more int) func(testing.TB, bool) *bridge.Bridge {
	return func(_ testing.TB, sparing bool) *bridge.Bridge {
		w := &world{Turn: "me"}
		for i := range size / 125 {
			w.Units = append(w.Units, unit{i, i * 37 % 1000, fmt.Sprint("unit ", i), "When this unit attacks, its owner draws a card and the other side discards one."})
		}
		type target struct {
			ID int `json:"id" jsonschema_description:"The id of a unit, from get_state."`
		}
		b := bridge.New("world", &bridge.Options{Compact: sparing && more > 0})
		game := b.Attach("game", w)
		bridge.Forward[struct{}](b, game, bridge.Tool{Name: "get_state", ReadOnly: true, Description: "Give the whole state."})
		bridge.Forward[target](b, game, bridge.Tool{Name: "attack", Description: "Attack a unit, which ends your turn."})
		bridge.Forward[target](b, game, bridge.Tool{Name: "npc_heal", Description: "Restore some of a unit's health."})
		for i := range more {
			bridge.Forward[target](b, game, bridge.Tool{Name: fmt.Sprint("mod_action_", i), Description: "Do one of the mod's other things to a unit, and report what came of it."})
		}
		b.AddStatus()
		b.AddBatch()
		b.AddReadResult()
		b.AddObserve()
		return b
	}
}

var cardGame = job{
	name:   "Cards for 20 turns on 50 KB",
	bridge: simulated(50_000, 0),
	plain: func(a *agent) string {
		state := gjson.Parse(a.call("get_state", "{}"))
		for turn := range 20 {
			state = gjson.Get(a.call("batch", `{"calls":[{"tool":"attack","arguments":{"id":%d}},{"tool":"get_state"}]}`, turn), "results.1.result")
			for state.Get("turn").Str != "me" {
				state = gjson.Parse(a.call("get_state", "{}"))
			}
		}
		return state.Get("units.#.hp").Raw
	},
	sparing: func(a *agent) string {
		const look = `{"tool":"get_state","where":[{"field":"turn","op":"=","value":"me"}],"changes":true,"wait":40,"since":%q}`
		var health []string
		first := a.call("game_observe", look, "")
		since := gjson.Get(first, "look").Str
		for _, hp := range gjson.Get(first, "value.units.#.hp").Array() {
			health = append(health, hp.Raw)
		}
		for turn := range 20 {
			report := a.call("batch", `{"calls":[{"tool":"attack","arguments":{"id":%d}},{"tool":"game_observe","arguments":`+look+`}]}`, turn, since)
			since = gjson.Get(report, "results.1.result.look").Str
			for _, change := range gjson.Get(report, "results.1.result.changes").Array() {
				var id int
				if n, _ := fmt.Sscanf(change.Get("at").Str, "/units/id=%d/hp", &id); n == 1 {
					health[id] = change.Get("now").Raw
				}
			}
		}
		return "[" + strings.Join(health, ",") + "]"
	},
}

var handle = regexp.MustCompile(`"handle":"(\w+)"`)

var wounded = job{
	name:   "Wounded units found in 1 MB",
	bridge: simulated(1_000_000, 0),
	plain: func(a *agent) string { // a search for each value, which is far less than reading it all
		held := handle.FindStringSubmatch(a.call("get_state", "{}"))[1]
		var ids []string
		for hp := range 5 {
			found := a.call("read_result", `{"handle":%q,"search":"\"hp\":%d,"}`, held, hp)
			for _, match := range regexp.MustCompile(fmt.Sprintf(`"id":(\d+),"hp":%d,`, hp)).FindAllStringSubmatch(found, -1) {
				ids = append(ids, match[1])
			}
		}
		return strings.Join(slices.Sorted(slices.Values(ids)), " ")
	},
	sparing: func(a *agent) string {
		var ids []string
		found := a.call("game_observe", `{"tool":"get_state","pointer":"/units","where":[{"field":"hp","op":"<","value":5}],"fields":["id"]}`)
		for _, id := range gjson.Get(found, "value.#.id").Array() {
			ids = append(ids, id.Raw)
		}
		return strings.Join(slices.Sorted(slices.Values(ids)), " ")
	},
}

var manyTools = job{
	name:   "Healing one unit among 157 tools and 200 KB",
	bridge: simulated(200_000, 154),
	plain: func(a *agent) string {
		page := a.call("batch", `{"calls":[{"tool":"npc_heal","arguments":{"id":900}},{"tool":"get_state"}]}`)
		return a.call("read_result", `{"handle":%q,"pointer":"/results/1/result/units/900/hp"}`, handle.FindStringSubmatch(page)[1])
	},
	sparing: func(a *agent) string {
		heal := gjson.Get(a.call("list_game_tools", `{"search":"restore health"}`), "tools.0.name").Str
		state := gjson.Get(a.call("list_game_tools", `{"search":"state"}`), "tools.0.name").Str
		report := a.call("batch", `{"calls":[{"tool":%q,"arguments":{"id":900}},{"tool":"game_observe","arguments":{"tool":%q,"pointer":"/units/id=900/hp"}}]}`, heal, state)
		return gjson.Get(report, "results.1.result.value").Raw
	},
}

package cli_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gamebridge/gamebridge/bridge"
)

func TestToolsListsOneToALineWithNoGame(t *testing.T) {
	game := newGame(t)
	run(t, newApp(game.Addr()), "tools").exits(0).gives("look   reads        Look around.\nspawn  may destroy  Add a creature.\n")
	if game.Connections() != 0 {
		t.Error("the game was dialled")
	}
}

func TestToolsShowsTheArgumentsOfOne(t *testing.T) {
	run(t, offline(), "tools", "spawn").exits(0).prints("spawn (may destroy)\nAdd a creature.\n",
		"id integer optional Which one.", "tags array of string optional (maxItems 3)", "extra any optional", "pos.x number required")
	run(t, offline(), "tools", "look").exits(0).prints("Look around. It is free.", "It takes no arguments.")
}

func TestToolsPrintsWhatAClientGetsAsJSON(t *testing.T) {
	list := run(t, offline(), "tools", "--json").exits(0).stdout
	if got := gjson.Get(list, "tools.#.name").Raw; got != `["look","spawn"]` || !gjson.Valid(list) {
		t.Errorf("the list is %s", list)
	}
	one := run(t, offline(), "--json", "tools", "spawn").exits(0).stdout
	if gjson.Get(one, "inputSchema.properties.id.type").Str != "integer" {
		t.Errorf("the tool is %s", one)
	}
}

func TestFiltersHideToolsAndRefuseTheirCalls(t *testing.T) {
	game := newGame(t)
	app := newApp(game.Addr(), func(b *bridge.Bridge, _ *bridge.Game) { b.AddBatch() })
	run(t, app, "tools", "--read-only").prints("look").omits("spawn")
	run(t, app, "tools", "--tools", "sp*, b?tch").prints("spawn", "batch").omits("look")
	run(t, app, "tools", "--tools", "sp*", "--read-only").exits(0).gives("").says("No tool is on offer")
	run(t, app, "call", "spawn", "--read-only").exits(2).says("filter that turns it off")
	run(t, app, "call", "spawn", "--tools", "look").exits(2).says("filter that turns it off")
	run(t, app, "call", "batch", `calls=[{"tool":"spawn"}]`, "--read-only").exits(1).says("filter that turns it off")
	if len(game.Received()) != 0 {
		t.Errorf("the game received %s", game.Wait(1).Frame)
	}
}

func TestAnnouncedToolsAreListedAndCalled(t *testing.T) {
	game := newGame(t)
	game.Reply("list", `[{"name":"door/open","description":"Open\u001b[2J it.","inputSchema":{"type":"object"}}]`)
	game.Reply("door/open", `"creak"`)
	app := newApp(game.Addr(), announcing)
	run(t, app, "tools").exits(0).prints(`door_open may destroy Open\x1b[2J it.`).omits("not announced")
	run(t, app, "call", "door_open").exits(0).gives("creak\n")
	run(t, app, "call", "door_shut").exits(2)
}

func TestAnAbsentGameIsBlamedForItsMissingTools(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for deadlines")
	}
	t.Parallel()
	app := newApp(vacantAddr(t), announcing)
	for name, check := range map[string]func(*testing.T){
		"tools": func(t *testing.T) {
			run(t, app, "tools").exits(0).prints("look").says("has not announced its own tools", "demo doctor")
		},
		"call": func(t *testing.T) {
			run(t, app, "call", "door_open").exits(1).says("has not announced its tools", app.Game).omits("wrong usage")
		},
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); check(t) })
	}
}

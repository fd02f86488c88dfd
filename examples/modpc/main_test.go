package main

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"

	"github.com/gamebridge/gamebridge/bridge/bridgetest"
)

func TestBridge(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program and starts Python")
	}
	p := program(bridgetest.Build(t, "."))
	for name, test := range map[string]func(*testing.T, program){
		"each session must read the manual":            gatePerSession,
		"scripts run over HTTP":                        func(t *testing.T, p program) { scriptsRun(t, p.overHTTP) },
		"scripts run over stdio":                       func(t *testing.T, p program) { scriptsRun(t, p.overStdio) },
		"other calls run between polls":                callsBetweenPolls,
		"a timeout gives the output so far":            timeout,
		"endless output ends the call":                 endlessOutput,
		"an ack is not taken for a reply":              ackBeforeReply,
		"an id goes back as it came":                   idsAreEchoed,
		"no reply becomes an empty success":            replies,
		"a lost poll does not start the script again":  lostPoll,
		"with no game only the manual works":           noGame,
		"the manual may be a file as Notepad saves it": ownManual,
		"doctor passes and a recording replays":        commands,
		"the simulator ends when the bridge is killed": simulatorEnds,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func gatePerSession(t *testing.T, p program) {
	game := scripted(t, `{"success":true,"output":"ran"}`)
	url, _ := p.serve(t, at(game)...)
	connect := func() func(tool, args string) *mcp.CallToolResult {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
			&mcp.StreamableClientTransport{Endpoint: url}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { session.Close() })
		return func(tool, args string) *mcp.CallToolResult {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
			if err != nil {
				t.Fatal(err)
			}
			return result
		}
	}
	reader, other := connect(), connect()
	reader("get_doc", "{}")
	if !other("execute_script", code("other")).IsError || reader("execute_script", code("reader")).IsError {
		t.Error("want a script to run only in the session that read the manual")
	}
	equal(t, game.Wait(1).Frame, `{"type":"execute_script","code":"reader","timeout":120}`)

	stdio := bridgetest.Start(t, string(p), append(at(game), "--transport", "stdio")...)
	equal(t, strings.Join(stdio.ToolNames(), " "), "execute_script get_doc read_result")
	contains(t, stdio.CallError("execute_script", code("stdio")), "call get_doc first")
}

func scriptsRun(t *testing.T, start func(*testing.T, ...string) *bridgetest.Client) {
	needPython(t)
	c := start(t, "--sim")
	var examples []string
	for _, rest := range strings.Split(c.Call("get_doc", ""), "```python\n")[1:] {
		example, _, _ := strings.Cut(rest, "```")
		examples = append(examples, code(example))
	}
	look, mine := examples[0], examples[1]
	equal(t, c.Call("execute_script", look), "(0, 64, 0)\n{}\n")
	equal(t, c.Call("execute_script", mine), "{'minecraft:grass_block': 1}\n")
	equal(t, c.Call("execute_script", look), "(4, 64, 3)\n{'minecraft:grass_block': 1}\n")
	equal(t, c.Call("execute_script", code(`print("草方块 <&> 🌱")`)), "草方块 <&> 🌱\n")
	equal(t, c.Call("execute_script", code("x = 1")), "The script finished and printed nothing.")

	equal(t, c.CallError("execute_script", code("print('before')\n1 / 0")),
		"the script failed: line 2: ZeroDivisionError: division by zero\nOutput so far:\nbefore\n")
	equal(t, c.CallError("execute_script", code("print('a')\ndef f():\n print('b')\n yield destroy_block(4, 63, 3)\nf()")),
		"the script failed: line 4: ValueError: there is no block at (4, 63, 3)\nOutput so far:\na\nb\n\n(part of the call ran in the game before this failure)")
}

func callsBetweenPolls(t *testing.T, p program) {
	needPython(t)
	c := p.overHTTP(t, "--sim")
	// Neither script can end unless the other runs in the middle of it.
	var both sync.WaitGroup
	for _, source := range []string{
		"def f():\n yield destroy_block(1, 63, 0)\n while get_position() != (2, 64, 0):\n  yield\n print('done')\nf()",
		"def f():\n while not get_inventory():\n  yield\n yield navigate_to(2, 64, 0)\n print('done')\nf()",
	} {
		both.Go(func() { equal(t, c.Call("execute_script", code(source)), "done\n") })
	}
	both.Wait()
}

func timeout(t *testing.T, p program) {
	game := scripted(t, `{"success":true,"output":"setting off\n","coroutine_id":1}`, `{"status":"running"}`)
	c := p.overHTTP(t, at(game)...)
	contains(t, c.CallError("execute_script", `{"code":"walk()","timeout":"3"}`),
		"outcome unknown", "may still be running", "Output so far:\nsetting off\n")
	equal(t, game.Wait(1).Frame, `{"type":"execute_script","code":"walk()","timeout":3}`)
	contains(t, c.CallError("execute_script", `{"code":"walk()","timeout":0}`), "was not run", "timeout")
}

func endlessOutput(t *testing.T, p program) {
	printed := func(letter string) string {
		return `{"status":"running","output":"` + strings.Repeat(letter, 9<<20) + `"}`
	}
	game := scripted(t, `{"success":true,"coroutine_id":1}`, printed("a"), printed("b"), `{"status":"completed"}`)
	contains(t, p.overStdio(t, at(game)...).CallError("execute_script", code("f()")), "outcome unknown", "over 16 MiB")
}

func ackBeforeReply(t *testing.T, p program) {
	game := scripted(t)
	game.HandleRaw(func(r *bridgetest.Request) []string {
		if r.Frame != `{"type":"heartbeat"}` {
			return nil // the script lasts until the bridge's first heartbeat
		}
		return []string{ack, `{"success":true,"output":"the reply"}`}
	})
	equal(t, p.overHTTP(t, at(game)...).Call("execute_script", code("slow()")), "the reply")
}

func idsAreEchoed(t *testing.T, p program) {
	for _, id := range []string{`"co-1"`, `"7"`, `7`, `0`, `9007199254740993`} {
		game := scripted(t, `{"success":true,"coroutine_id":`+id+`}`, `{"status":"completed","output":"done"}`)
		equal(t, p.overStdio(t, at(game)...).Call("execute_script", code("f()")), "done")
		equal(t, game.Wait(2).Frame, `{"type":"poll_coroutine","coroutine_id":`+id+`}`)
	}
}

func replies(t *testing.T, p program) {
	const started = `{"success":true,"coroutine_id":1}`
	for _, c := range []struct {
		replies []string
		status  int
		want    string // empty for the last reply, whole
	}{
		{[]string{`{"success":true,"output":"hi","error":null,"coroutine_id":null}`}, 0, "hi\n"},
		{[]string{`{"success":true,"stdout":"hi"}`}, 0, ""},
		{[]string{`{"ok":true,"stdout":"hi"}`}, 1, ""},
		{[]string{`{}`}, 1, ""},
		{[]string{`["hi"]`}, 1, ""},
		{[]string{`{"success":true,"output":{"text":"hi"}}`}, 1, ""},
		{[]string{`{"success":false,"message":"no"}`}, 1, ""},
		{[]string{started, `{"state":"completed"}`}, 1, ""},
		{[]string{started, `{"status":"paused"}`}, 1, ""},
		{[]string{started, `{"status":"failed","reason":"lava"}`}, 1, ""},
		{[]string{started, `{"status":"completed","result":"hi"}`}, 0, ""},
		{[]string{started, `{"status":"running","output":"a"}`, `{"status":"completed","output":"ab"}`}, 0, "ab\n"},
		{[]string{started, `{"status":"running","output":"a"}`, `{"status":"completed","output":"b"}`}, 0, "ab\n"},
	} {
		got := p.run(t, c.status, append(at(scripted(t, c.replies...)), "--log-level", "error", "call", "execute_script", "code=f()")...)
		if c.want != "" {
			equal(t, got, c.want)
		} else {
			contains(t, got, c.replies[len(c.replies)-1])
		}
	}
}

func lostPoll(t *testing.T, p program) {
	game := scripted(t, `{"success":true,"coroutine_id":1}`, `{"status":"completed","output":"done"}`)
	game.Inject("poll_coroutine", bridgetest.DropBefore)
	equal(t, p.overStdio(t, at(game)...).Call("execute_script", code("f()")), "done")
	if n := game.Runs("execute_script"); n != 1 {
		t.Errorf("the script ran %d times", n)
	}
}

func noGame(t *testing.T, p program) {
	game := scripted(t, `{"success":true,"output":"here"}`)
	game.Stop()
	c := p.overHTTP(t, at(game)...)
	equal(t, c.Call("get_doc", ""), builtIn)
	contains(t, c.CallError("execute_script", code("f()")), "not sent", "Cannot connect to game at "+game.Addr(), "load a save")
	contains(t, p.run(t, 1, append(at(game), "doctor")...), "Nothing is listening")
	game.Start()
	equal(t, c.Call("execute_script", code("f()")), "here")
}

func ownManual(t *testing.T, p program) {
	want := strings.Repeat("# 手册\nDig.\n", 10000) // over the usual cap on a result
	saved := strings.ReplaceAll(want, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(saved)
	file := filepath.Join(t.TempDir(), "my manual.txt")
	args := append(at(scripted(t)), "--doc", file)
	save := func(content string) {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	contains(t, p.run(t, 1, append(args, "call", "get_doc")...), "--doc", file)
	for _, content := range []string{want, saved, "\uFEFF" + saved, little, big} {
		save(content)
		equal(t, p.overStdio(t, args...).Call("get_doc", ""), want)
	}
	for _, content := range []string{"\xca\xd6\xb2\xe1", "D\x00i\x00g\x00"} { // GBK, and UTF-16 with no mark
		save(content)
		contains(t, p.run(t, 1, append(args, "call", "get_doc")...), "save it as UTF-8")
	}
	save("\uFEFF\r\n")
	contains(t, p.run(t, 1, append(args, "call", "get_doc")...), "is empty")
}

func commands(t *testing.T, p program) {
	needPython(t)
	contains(t, p.run(t, 0, "--sim", "doctor"), "execute_script was answered")
	contains(t, p.run(t, 0, "config", "cursor"), `"modpc"`, `"http://127.0.0.1:3002/mcp"`)

	recording := filepath.Join(t.TempDir(), "calls.jsonl")
	const walk = "def f():\n yield navigate_to(3, 64, 1)\n print(get_position())\nf()"
	contains(t, p.run(t, 0, "--sim", "--record", recording, "call", "execute_script", "code="+walk), "(3, 64, 1)\n")
	replay := p.overStdio(t, "--replay", recording)
	equal(t, replay.Call("get_doc", ""), builtIn)
	equal(t, replay.Call("execute_script", code(walk)), "(3, 64, 1)\n")
}

func simulatorEnds(t *testing.T, p program) {
	needPython(t)
	// The simulator holds a connection to the test for as long as it lives.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	hold := code("import socket\nsocket.held = socket.create_connection(('127.0.0.1', " + port + "))")
	awaitEnd := func() {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Error("the simulator outlived the bridge")
		}
	}
	p.run(t, 0, "--sim", "call", "execute_script", hold)
	awaitEnd()

	url, process := p.serve(t, "--sim")
	c := bridgetest.Dial(t, &mcp.StreamableClientTransport{Endpoint: url})
	c.Call("get_doc", "")
	if c.Call("execute_script", hold); t.Failed() {
		return
	}
	if err := process.Kill(); err != nil {
		t.Fatal(err)
	}
	awaitEnd()
}

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// httpClients is how many clients call at once, each with a session and a connection.
const httpClients = 64

// callsPerSecond starts a server over HTTP, and has the clients call it for a while.
func callsPerSecond(command []string, inFlight string, want []byte, span time.Duration) float64 {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	addr := free.Addr().String()
	check(free.Close())
	_, port, _ := net.SplitHostPort(addr)
	server := exec.Command(command[0], slices.Concat(command[1:], []string{"--transport", "http", "--http-port", port})...)
	server.Env = append(server.Environ(), "BENCH_IN_FLIGHT="+inFlight)
	check(server.Start())
	defer func() {
		check(server.Process.Kill())
		_ = server.Wait() // which says that it was killed
	}()

	clients := make([]*httpClient, httpClients)
	for i := range clients {
		clients[i] = connect(addr)
		defer clients[i].conn.Close()
	}
	text := must(json.Marshal(string(want)))
	var calls atomic.Int64
	var calling sync.WaitGroup
	failures, began := make([]error, len(clients)), time.Now()
	for i, c := range clients {
		calling.Go(func() {
			for id := 2; failures[i] == nil && time.Since(began) < span; id++ {
				reply, err := c.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`, id, callParams("small")))
				if failures[i] = err; err == nil && !bytes.Contains(reply, text) {
					failures[i] = fmt.Errorf("%s gave a wrong result: %.300s", server.Path, reply)
				}
				calls.Add(1)
			}
		})
	}
	calling.Wait()
	for _, err := range failures {
		check(err)
	}
	return float64(calls.Load()) / time.Since(began).Seconds()
}

// An httpClient writes its requests by hand, since it shares the cores with the server.
type httpClient struct {
	conn    net.Conn
	in      *bufio.Reader
	session string // as lines of a header
}

// connect waits for the server to listen, and opens a session.
func connect(addr string) *httpClient {
	conn, err := net.Dial("tcp", addr)
	for began := time.Now(); err != nil && time.Since(began) < 10*time.Second; conn, err = net.Dial("tcp", addr) {
		time.Sleep(5 * time.Millisecond)
	}
	c := &httpClient{conn: must(conn, err), in: bufio.NewReader(conn)}
	must(c.post(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":` + initializeParams + `}`))
	must(c.post(initialized))
	return c
}

// post returns the body of the response, which is JSON or a stream of events.
func (c *httpClient) post(msg string) ([]byte, error) {
	_, err := fmt.Fprintf(c.conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\n%sContent-Length: %d\r\n\r\n%s", c.conn.RemoteAddr(), c.session, len(msg), msg)
	if err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if c.session == "" {
		c.session = "Mcp-Protocol-Version: " + protocol + "\r\nMcp-Session-Id: " + response.Header.Get("Mcp-Session-Id") + "\r\n"
	}
	return io.ReadAll(response.Body)
}

package transport

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/gamebridge/gamebridge/internal/loopback"
)

// serveHTTP serves WebSocket games, or a Poller's.
func (l *Listener) serveHTTP() {
	screening := make(chan struct{}, maxScreened)
	server := &http.Server{
		Handler:        http.HandlerFunc(l.upgrade),
		ReadTimeout:    screenTime,
		MaxHeaderBytes: maxHeaders,
		ErrorLog:       log.New(io.Discard, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew: // on the accepting goroutine, which waits for room
				l.running.Add(1)
				select {
				case screening <- struct{}{}:
				case <-l.ctx.Done():
				}
			case http.StateHijacked, http.StateClosed:
				select {
				case <-screening:
				case <-l.ctx.Done():
				}
				l.running.Done()
			}
		},
	}
	if l.poll != nil {
		server.Handler, server.IdleTimeout = l.poll, time.Minute
	}
	server.SetKeepAlivesEnabled(l.poll != nil)
	defer server.Close()
	_ = server.Serve(l.port) // returns when Close closes the port
}

func (l *Listener) upgrade(w http.ResponseWriter, r *http.Request) {
	l.running.Add(1) // the server stops counting a connection that it hands over
	defer l.running.Done()
	if status, err := l.check(r); err != nil {
		l.refuse(err)
		http.Error(w, err.Error(), status)
		return
	}
	serial := l.serial.Add(1)
	ws, err := websocket.Accept(strictHijack{w}, r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // the origin was checked above
		Subprotocols:       l.Subprotocols,
	})
	if err != nil {
		l.refuse(errors.New("its request was not a WebSocket handshake"))
		return
	}
	l.admit(&accepted{Conn: newWebSocketConn(ws, l.Binary, l.Ping, l.Max), serial: serial}, r.RemoteAddr)
}

func (l *Listener) check(r *http.Request) (status int, err error) {
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch origin := r.Header.Get("Origin"); {
	case l.Path != "" && r.URL.Path != l.Path:
		return http.StatusNotFound, fmt.Errorf("wrong path; connect to %s", l.Path)
	case origin != "" && !l.allows(origin, r.Host):
		return http.StatusForbidden, fmt.Errorf("the origin %.100q may not connect; add it to the listener's Origins",
			origin)
	case l.Token != "" && !l.isToken(bearer) && !l.isToken(r.URL.Query().Get("token")):
		return http.StatusUnauthorized, errors.New("missing or wrong token")
	}
	return http.StatusOK, nil
}

func (l *Listener) allows(origin, host string) bool {
	// Engines often name the address that they dial as their origin. Off
	// loopback, so could a page that has rebound its DNS, but it has no token.
	if origin == "http://"+host || origin == "ws://"+host {
		if loopback.Is(host) || l.Token != "" {
			return true
		}
	}
	return slices.ContainsFunc(l.Origins, func(allowed string) bool {
		return strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}

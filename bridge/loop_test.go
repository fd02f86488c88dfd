package bridge_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/check"
	"github.com/gamebridge/gamebridge/transport/link"
)

func onLoop() bool { return bytes.Contains(debug.Stack(), []byte("(*Loop).Drain")) }

// play runs frames of 10 ms until work, on another goroutine, is done. It needs a synctest bubble.
func play(loop *bridge.Loop, frame func(), work func()) {
	done := make(chan none)
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-done:
			return
		case <-time.After(10 * time.Millisecond):
			loop.Drain(time.Millisecond)
			frame()
		}
	}
}

func TestUntilTakesOneStepAFrameWhileOtherCallsGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop := newBridge(t, nil), bridge.NewLoop()
		var frame int
		var steps []int
		bridge.Add(b, bridge.Tool{Name: "walk"}, func(ctx context.Context, _ none) (string, error) {
			return "there", loop.Until(ctx, func(context.Context) (bool, error) {
				steps = append(steps, frame)
				return len(steps) == 10, nil
			})
		})
		bridge.Add(b, bridge.Tool{Name: "look"}, func(ctx context.Context, _ none) (seen int, err error) {
			err = loop.Do(ctx, func(context.Context) error {
				seen = len(steps)
				return nil
			})
			return seen, err
		})
		time.AfterFunc(35*time.Millisecond, func() { check.Equal(t, call(t, b, "look", ""), "4") })
		play(loop, func() { frame++ }, func() { check.Equal(t, call(t, b, "walk", ""), "there") })
		check.Equal(t, fmt.Sprint(steps), "[0 1 2 3 4 5 6 7 8 9]")
	})
}

func TestAFrameIsHeldForItsBudgetAndOneStepAndEveryStepGetsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop, turns := bridge.NewLoop(), ""
		for _, name := range []string{"a", "b", "c"} {
			step := func(context.Context) (bool, error) {
				turns += name
				time.Sleep(3 * time.Millisecond)
				return false, nil
			}
			go func() { _ = loop.Until(t.Context(), step) }()
			synctest.Wait()
		}
		for range 3 {
			began := time.Now()
			check.Equal(t, loop.Drain(5*time.Millisecond), 2)
			check.Equal(t, time.Since(began), 6*time.Millisecond)
		}
		check.Equal(t, turns, "abcabc")
	})
}

func TestACallThatEndsOnALoopSaysWhetherAnythingRan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop := newBridge(t, &bridge.Options{Timeout: 55 * time.Millisecond}), bridge.NewLoop()
		bridge.Add(b, bridge.Tool{Name: "endless"}, func(ctx context.Context, _ none) (none, error) {
			return none{}, loop.Until(ctx, func(context.Context) (bool, error) { return false, nil })
		})
		bridge.Add(b, bridge.Tool{Name: "half"}, func(ctx context.Context, _ none) (none, error) {
			nothing := func(context.Context) error { return nil }
			return none{}, errors.Join(loop.Do(ctx, nothing), bridge.NewLoop().Do(ctx, nothing))
		})
		bridge.Add(b, bridge.Tool{Name: "crash"}, func(ctx context.Context, _ none) (none, error) {
			return none{}, loop.Do(ctx, func(context.Context) error { panic("oops") })
		})
		isOnly(t, failure(t, b, "endless", ""), link.ErrNotSent)
		check.Equal(t, loop.Drain(time.Second), 0)
		play(loop, func() {}, func() {
			check.Says(t, failure(t, b, "endless", ""), "outcome unknown", "after 5 frames")
			check.Says(t, failure(t, b, "half", ""), "outcome unknown", "part of the call")
			check.Says(t, failure(t, b, "crash", ""), "outcome unknown", "oops")
		})
	})
}

func TestUnderItsMiddlewareNothingLeavesTheLoopOrFreezesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop, frame := newBridge(t, nil), bridge.NewLoop(), 0
		b.Use(loop.Middleware)
		bridge.Add(b, bridge.Tool{Name: "inner"}, func(context.Context, none) (bool, error) { return onLoop(), nil })
		bridge.Add(b, bridge.Tool{Name: "outer"}, func(ctx context.Context, _ none) (*bridge.Result, error) {
			return b.Call(ctx, bridge.Request{Name: "inner"})
		})
		for name, waits := range map[string]bool{"waits": true, "holds": false} {
			bridge.Add(b, bridge.Tool{Name: name, Waits: waits}, func(ctx context.Context, _ none) (string, error) {
				looks := 0
				return "done", bridge.Poll(ctx, func(context.Context) (bool, error) {
					looks++
					return looks == 3, map[bool]error{false: errors.New("off the loop")}[onLoop()]
				})
			})
		}
		play(loop, func() { frame++ }, func() {
			check.Equal(t, call(t, b, "outer", ""), "true")
			check.Equal(t, call(t, b, "waits", ""), "done")
			began := time.Now()
			check.Says(t, failure(t, b, "holds", ""), "holds the game's loop", "Tool.Waits")
			check.Equal(t, time.Since(began) <= 10*time.Millisecond, true)
		})
	})
}

func TestCallsOfOneStreamReachALoopInTheOrderRead(t *testing.T) {
	for _, middleware := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			b, loop := newBridge(t, nil), bridge.NewLoop()
			var order []int
			var lines string
			b.Use(func(next bridge.Handler) bridge.Handler { // the later a call, the sooner it is ready
				return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
					time.Sleep(time.Duration('9'-req.Name[1]) * time.Millisecond)
					return next(ctx, req)
				}
			})
			if middleware {
				b.Use(loop.Middleware)
			}
			for i := range 8 {
				bridge.Add(b, bridge.Tool{Name: fmt.Sprint("t", i)}, func(ctx context.Context, _ none) (none, error) {
					return none{}, loop.Do(ctx, func(context.Context) error {
						order = append(order, i)
						return nil
					})
				})
				lines += callLine(i, fmt.Sprint("t", i), "") + "\n"
			}
			play(loop, func() {}, func() { check.Equal(t, b.ServeStream(t.Context(), strings.NewReader(lines), io.Discard), nil) })
			check.Equal(t, len(order) == 8 && slices.IsSorted(order), true)
		})
	}
}

func TestAnIdleDrainAllocatesNothing(t *testing.T) {
	loop := bridge.NewLoop()
	check.Equal(t, testing.AllocsPerRun(100, func() { loop.Drain(time.Millisecond) }), 0)
}

func TestAnEmbeddedGameHasAStatusAndEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop := newBridge(t, nil), bridge.NewLoop()
		check.Says(t, b.Emit("won", nil), "AttachLoop")
		b.AddEvents(b.AttachLoop("maze", loop))
		b.AddStatus()
		check.Says(t, call(t, b, "game_status", ""), `"stalled"`, "has not run a frame yet")
		loop.Drain(0)
		check.Says(t, call(t, b, "game_status", ""), `"running"`)
		go func() { _ = loop.Do(t.Context(), func(context.Context) error { return nil }) }()
		time.Sleep(3 * time.Second)
		check.Says(t, call(t, b, "game_status", ""), `"stalled"`, "3s ago", `"calls_in_flight":1`)

		time.AfterFunc(time.Second, func() { _ = b.Emit("won", map[string]int{"moves": 7}) })
		check.Says(t, call(t, b, "game_events", `{"wait":5}`), `"name":"won","data":{"moves":7}`)
		check.Says(t, b.Emit("lost", make(chan int)), "the data of the event lost")
	})
}

func TestAPictureFromALoopIsOfItsFrameAndIsEncodedElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop := newBridge(t, nil), bridge.NewLoop()
		screen := image.NewGray(image.Rect(0, 0, 2, 2))
		b.Use(loop.Middleware, func(next bridge.Handler) bridge.Handler {
			return func(ctx context.Context, req *bridge.Request) (*bridge.Result, error) {
				res, err := next(ctx, req)
				check.Equal(t, len(res.Images), 0)
				screen.SetGray(1, 1, color.Gray{Y: 9})
				return res, err
			}
		})
		bridge.Add(b, bridge.Tool{Name: "shot"}, func(context.Context, none) (image.Image, error) {
			screen.SetGray(1, 1, color.Gray{Y: 200})
			return screen, nil
		})
		play(loop, func() {}, func() {
			res, _ := b.Call(t.Context(), bridge.Request{Name: "shot"})
			shot, _ := png.Decode(bytes.NewReader(res.Images[0].Data))
			check.Equal(t, color.GrayModel.Convert(shot.At(1, 1)), color.Color(color.Gray{Y: 200}))
		})
	})
}

func TestCallsThatFollowALateOneLeaveItASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, loop, lines := newBridge(t, &bridge.Options{MaxCalls: 2}), bridge.NewLoop(), ""
		b.Use(loop.Middleware)
		b.OnCall(func(ctx context.Context, req bridge.Request) (context.Context, func(*bridge.Result, error)) {
			if req.Name == "t0" {
				time.Sleep(time.Second)
			}
			return ctx, nil
		})
		for i := range 5 {
			addText(b, bridge.Tool{Name: fmt.Sprint("t", i)}, "done")
			lines += callLine(i, fmt.Sprint("t", i), "") + "\n"
		}
		var out strings.Builder
		play(loop, func() {}, func() { _ = b.ServeStream(t.Context(), strings.NewReader(lines), &out) })
		check.Equal(t, strings.Count(out.String(), "done"), 5)
	})
}

func TestCodeOnALoopIsRefusedEveryWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, update, draw := newBridge(t, nil), bridge.NewLoop(), bridge.NewLoop()
		b.AddEvents(b.AttachLoop("game", update))
		b.AddObserve()
		play(update, func() {}, func() {
			_ = update.Do(t.Context(), func(ctx context.Context) error {
				check.Says(t, draw.Do(ctx, func(context.Context) error { return nil }), "holds the game's loop")
				for name, args := range map[string]string{"game_events": `{"wait":2}`, "game_observe": `{"tool":"x","wait":2}`} {
					_, err := b.Call(ctx, bridge.Request{Name: name, Args: []byte(args)})
					check.Says(t, err, "holds the game's loop")
				}
				return nil
			})
		})
	})
}

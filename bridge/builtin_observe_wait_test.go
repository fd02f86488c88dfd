package bridge_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamebridge/gamebridge/internal/check"
)

func TestAWaitOnAStringEndsOnlyWhenItMatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, w, observe := observed(t, `{"turn":"me"}`)
		const mine = `"pointer":"/turn","where":[{"op":"=","value":"me"}],"changes":true,"since":"LAST"`
		observe(mine)
		w.set(`{"turn":"foe"}`, nil)
		check.Says(t, observe(mine+`,"wait":5`), `"timed_out":true,"matched":false`, "foe")
		observe(mine)
		time.AfterFunc(time.Second, func() { w.set(`{"turn":"me"}`, nil) })
		check.Equal(t, observe(mine+`,"wait":5`), "{\"matched\":true,\"look\":\"ID\"}\nme")
	})
}

func TestAWaitOutlastsTheAbsenceOfASibling(t *testing.T) {
	for _, name := range []string{"player2", "wool:blue"} {
		synctest.Test(t, func(t *testing.T) {
			_, w, observe := observed(t, `{"player1":1,"wool:red":1}`)
			time.AfterFunc(time.Second, func() { w.set(`{"`+name+`":2}`, nil) })
			check.Equal(t, observe(`"pointer":"/`+name+`","wait":5`), `{"value":2}`)
		})
	}
}

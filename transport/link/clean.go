package link

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/gamebridge/gamebridge/internal/jsonx"
	"github.com/gamebridge/gamebridge/internal/redact"
)

// cleanText makes a game's text fit to leave the link: UTF-8, with its secrets hidden.
func cleanText(text string) string {
	return redact.InResults().Text(jsonx.EscapeText(text))
}

// cleanJSON is cleanText for the strings of a document.
func cleanJSON(doc json.RawMessage) json.RawMessage {
	return redact.InResults().JSON(jsonx.EscapeJSON(doc))
}

// cleanRefusal returns a cleaned copy of a refusal that needs it, or else err as it is.
func cleanRefusal(err error) error {
	var refusal *GameError
	if !errors.As(err, &refusal) {
		return err
	}
	clean := &GameError{cleanText(refusal.Code), cleanText(refusal.Message), cleanJSON(refusal.Data)}
	if clean.Code == refusal.Code && clean.Message == refusal.Message && bytes.Equal(clean.Data, refusal.Data) {
		return err
	}
	return clean
}

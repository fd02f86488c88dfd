package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gamebridge/gamebridge/bridge"
	"github.com/gamebridge/gamebridge/internal/recording"
)

func readRecording(name string) (*bridge.Recording, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > recording.MaxBytes {
		return nil, recording.ErrTooLarge
	}
	return bridge.ReadRecording(file)
}

// openRecording appends, so that a client which restarts the bridge loses nothing.
func openRecording(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := resume(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// resume refuses a file that appending would spoil, and ends any line that a
// crash left open.
func resume(file *os.File) error {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	head, err := io.ReadAll(io.NewSectionReader(file, 0, 4096))
	if err != nil {
		return err
	}
	header, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if bytes.IndexByte(header, 0) >= 0 {
		return errors.New("the file is not UTF-8 text, so it was left as it is; name a new one")
	}
	if _, err := bridge.ReadRecording(bytes.NewReader(header)); err != nil {
		return fmt.Errorf("the file was left as it is; name a new one (%w)", err)
	}
	last := []byte{0}
	_, err = file.ReadAt(last, info.Size()-1)
	if err == nil && last[0] != '\n' {
		_, err = file.WriteString("\n")
	}
	return err
}

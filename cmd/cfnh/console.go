package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// console keeps results on standard output, and all else on standard error.
type console struct {
	out, err io.Writer
	palette  display.Palette
	// animated means that standard error is a terminal, where a line can be redrawn.
	animated bool

	mu      sync.Mutex
	showing bool
	// sayErr is the first failure to print a result.
	sayErr error
}

func newConsole() *console {
	capable := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }
	return &console{
		out: os.Stdout, err: os.Stderr, animated: capable(os.Stderr),
		palette: display.Palette(capable(os.Stdout) && os.Getenv("NO_COLOR") == ""),
	}
}

// progress replaces the line of progress; "" removes it.
func (c *console) progress(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.animated && (c.showing || text != "") {
		_, _ = fmt.Fprint(c.err, "\r\x1b[K", display.Text(text))
		c.showing = text != ""
	}
}

// say prints a line of the result.
func (c *console) say(format string, args ...any) {
	c.progress("")
	_, err := fmt.Fprintln(c.out, display.Text(fmt.Sprintf(format, args...)))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sayErr = cmp.Or(c.sayErr, err)
}

// note prints an error or remark.
func (c *console) note(text string) {
	c.progress("")
	_, _ = fmt.Fprintln(c.err, "cfnh:", display.Lines(text))
}

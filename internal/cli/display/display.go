// Package display keeps names from templates and tags harmless when they are
// shown on a terminal or pasted into a shell.
package display

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Text spells out control characters, line breaks included, as Go would.
func Text(text string) string {
	var out strings.Builder
	for _, r := range text {
		// Joiners are part of some scripts, and of emoji.
		if unicode.In(r, unicode.Join_Control) || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Lines is [Text] for each line of a message.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Text(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command joins words into a line for a POSIX shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(Text(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Count returns a number with its noun, which takes a plain s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Color is an ANSI foreground color.
type Color int

// The colors.
const (
	Red Color = iota + 31
	Green
	Yellow
)

// Palette says whether output takes color.
type Palette bool

// Paint returns text in a color, if the palette has any.
func (p Palette) Paint(color Color, text string) string {
	if !p {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", color, text)
}

// JSON writes a value for programs, indented, and with its text as it is.
func JSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

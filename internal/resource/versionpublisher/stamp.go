package versionpublisher

import (
	"regexp"
	"strings"
)

const longestDescription = 256

// stamp is what we add to a version's description. It is a stored format, described in docs/formats.md.
type stamp struct {
	hash string
	// owner says which resource may prune the version.
	owner string
}

var stampPattern = regexp.MustCompile(`\[cfnh:v1:([0-9a-f]{64}):([0-9a-f]{16})\]$`)

// readStamp returns the zero stamp for a version that someone else published.
func readStamp(description string) stamp {
	match := stampPattern.FindStringSubmatch(description)
	if match == nil {
		return stamp{}
	}
	return stamp{hash: match[1], owner: match[2]}
}

// after returns a description of the user's text, shortened if need be, and the stamp.
func (s stamp) after(text string) string {
	const ellipsis = "..."
	mark := "[cfnh:v1:" + s.hash + ":" + s.owner + "]"
	if text == "" {
		return mark
	}
	// Bytes are the strictest way that Lambda might count.
	if room := longestDescription - len(mark) - 1; len(text) > room {
		text = strings.ToValidUTF8(text[:room-len(ellipsis)], "") + ellipsis
	}
	return text + " " + mark
}

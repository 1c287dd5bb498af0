package exportwriter

import "github.com/cfnhandlers/cfnhandlers/internal/exports"

// progress is stored in hand-over payloads. It names exports by their place among
// the declared ones, since the properties alone can nearly fill a payload.
type progress struct {
	Reads   exports.Confirmation
	Undoing bool `json:",omitempty"`
	// Written counts the calls that count towards Parameter Store's quota.
	Written int `json:",omitempty"`
	// VersionsBefore has the version that each overwrite replaced.
	VersionsBefore map[int]int64 `json:",omitempty"`

	// The rest isn't handed over: the next invocation looks at every export again.

	// prefetched stands in for the first read of a Create.
	prefetched []*exports.Export

	begun bool
	// watched are the exports that aren't yet known to be as declared.
	watched         []int
	createdUntagged map[int]bool
	// swappedMarks are those that the request retired or took back, on its way forward.
	swappedMarks map[int]bool
}

// begin sets out to watch every export.
func (p *progress) begin(declared []exports.Declared) {
	p.begun, p.watched = true, nil
	if p.VersionsBefore == nil {
		p.VersionsBefore = map[int]int64{}
	}
	if p.createdUntagged == nil {
		p.createdUntagged, p.swappedMarks = map[int]bool{}, map[int]bool{}
	}
	for i := range declared {
		p.watched = append(p.watched, i)
	}
}

// beginUndoing forgets how far the request had come, and keeps what it takes to go back.
func (p *progress) beginUndoing() {
	p.Undoing, p.begun, p.Reads, p.prefetched = true, false, exports.Confirmation{}, nil
}

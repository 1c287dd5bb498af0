// Package report holds the findings of a check, and prints them for people and for programs.
package report

import (
	"cmp"
	"slices"
)

// Severity is how much a finding weighs.
type Severity int

// The severities, lightest first.
const (
	// Note says what a check took on trust. It never fails one.
	Note Severity = iota + 1
	// Warning is about a deploy that goes through, but may not do what was meant.
	Warning
	// Unsure means that the deploy may or may not be safe.
	Unsure
	// Problem means that the deploy would be refused, or would break a consumer.
	Problem
)

func (s Severity) String() string { return [...]string{"", "note", "warning", "unsure", "problem"}[s] }

// MarshalText implements [encoding.TextMarshaler].
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Code names a kind of finding. Pipelines depend on these, so none is ever renamed or reused.
type Code string

// Finding is one thing to know before deploying.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Stack is the name of the stack whose deploy it is about.
	Stack   string `json:"stack"`
	Region  string `json:"region,omitempty"`
	Account string `json:"account,omitempty"`
	// Nested has the logical ids that lead to the nested stack that it is about, such as Child/Grandchild.
	Nested string `json:"nested,omitempty"`
	Title  string `json:"title"`
	Effect string `json:"effect,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Ignored means that the user has asked for it not to count.
	Ignored bool `json:"ignored,omitempty"`
}

// Entry is a finding with the exports, or places in files, that it is about.
type Entry struct {
	Finding
	Subjects []string `json:"subjects"`
}

// Report is the outcome of a check.
type Report struct {
	// Commands deploy the stacks in an order that works, if the ordinary one doesn't.
	Commands []string
	// NoOrder means that the change can't be made in one round of deploys.
	NoOrder bool
	// PartlySeen means that a note tells of something that wasn't looked at.
	PartlySeen      bool
	Stacks, Changed int

	findings []Finding
	subjects map[Finding][]string
}

// Add gathers subjects under the finding that they share.
func (r *Report) Add(finding Finding, subjects ...string) {
	if r.subjects == nil {
		r.subjects = map[Finding][]string{}
	}
	if _, known := r.subjects[finding]; !known {
		r.findings = append(r.findings, finding)
	}
	r.subjects[finding] = append(r.subjects[finding], subjects...)
}

// Entries returns the findings, ignored ones too, with the gravest first.
func (r *Report) Entries() []Entry {
	entries := make([]Entry, len(r.findings))
	for i, finding := range r.findings {
		subjects := append([]string{}, r.subjects[finding]...)
		slices.Sort(subjects)
		entries[i] = Entry{finding, slices.Compact(subjects)}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(b.Severity, a.Severity) })
	return entries
}

// Severity returns that of the gravest finding that counts, or Note if there is none.
func (r *Report) Severity() Severity {
	gravest := Note
	for _, finding := range r.findings {
		if !finding.Ignored {
			gravest = max(gravest, finding.Severity)
		}
	}
	return gravest
}

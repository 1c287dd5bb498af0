package awssim

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Function is a Lambda function.
type Function struct {
	// Config holds the fields of FunctionConfiguration that a version freezes.
	// Replace a field's value rather than changing it in place, then call Touch.
	Config map[string]any
	// Code holds further fields for GetFunction's Code.
	Code map[string]any
	// Versions are oldest first.
	Versions []*Version
	// Aliases maps a name to its version, then its weighted second version if any. 0 is $LATEST.
	Aliases map[string][]int

	// Until these times the function is Pending, or being updated.
	PendingUntil, UpdatingUntil time.Time
	// UpdateFailure, if set, is the reason why the last update failed.
	UpdateFailure string
	// EnvironmentError, if set, is returned in place of the variables.
	EnvironmentError string
	// State and CodeError are those of $LATEST; see [Version].
	State, CodeError string
	// SnapshotTime is how long new versions stay Pending; SnapshotFailure then fails them.
	SnapshotTime    time.Duration
	SnapshotFailure string

	// Run plays the function's code, for at most Timeout (15 minutes by default).
	Run     Runner
	Timeout time.Duration

	modified   time.Time
	revision   int
	lastNumber int
	// changed is set by any update call, whatever it contained, as in Lambda.
	changed bool
}

// Version is a published version.
type Version struct {
	Number int
	Config map[string]any
	// What refers to the version. Of these, only a replica is known to make Lambda refuse a delete.
	Provisioned, EventSource, Policy, Replicated bool
	// State, if set, is reported in place of Active: Inactive, Deleting and the like.
	State string
	// CodeError, if set, is all that GetFunction's Code holds.
	CodeError string

	code         map[string]any
	modified     time.Time
	pendingUntil time.Time
	failure      string
}

// Touch records an update call.
func (f *Function) Touch() {
	f.changed, f.modified = true, time.Now()
	f.revision++
}

// SetCode updates the function's code.
func (f *Function) SetCode(content string) {
	sum := sha256.Sum256([]byte(content))
	f.Config["CodeSha256"], f.Config["CodeSize"] = base64.StdEncoding.EncodeToString(sum[:]), len(content)
	f.Touch()
}

// Publish returns a new version, or the last one if no update has been made since.
func (f *Function) Publish(description *string) *Version {
	if last := f.Version(f.lastNumber); last != nil && !f.changed {
		return last
	}
	f.lastNumber++
	f.revision++
	f.changed = false
	v := &Version{
		Number: f.lastNumber, Config: maps.Clone(f.Config), code: maps.Clone(f.Code), modified: f.modified,
		pendingUntil: time.Now().Add(f.SnapshotTime), failure: f.SnapshotFailure,
	}
	if description != nil {
		v.Config["Description"] = *description
	}
	f.Versions = append(f.Versions, v)
	return v
}

// DeleteVersion removes a version, unless Lambda would refuse. One that is gone already is no error.
func (f *Function) DeleteVersion(number int) error {
	for alias, targets := range f.Aliases {
		if targets[0] == number && f.Version(number) != nil {
			return fmt.Errorf("Unable to delete version because the following aliases reference it: [%s]", alias)
		}
	}
	f.Versions = slices.DeleteFunc(f.Versions, func(v *Version) bool { return v.Number == number })
	return nil
}

// Version returns the version with that number, or nil.
func (f *Function) Version(number int) *Version {
	for _, v := range f.Versions {
		if v.Number == number {
			return v
		}
	}
	return nil
}

// EditFunction creates the function if need be, lets edit read or change it, and returns its ARN.
func (c *Cloud) EditFunction(region, name string, edit func(*Function)) string {
	defer c.lock()()
	f := c.functions[place{region, name}]
	if f == nil {
		f = &Function{Code: object{}, Aliases: map[string][]int{}, Config: object{
			"Runtime": "provided.al2023", "Handler": "bootstrap", "Role": c.ARN("iam", "", "role/"+name), "Description": "",
			"Timeout": 3, "MemorySize": 128, "PackageType": "Zip", "Architectures": []string{"x86_64"},
		}}
		f.SetCode(name)
		c.functions[place{region, name}] = f
	}
	edit(f)
	return c.ARN("lambda", region, "function:"+name)
}

// Function returns a copy of a function, or nil. Use EditFunction to read more of a version than its number.
func (c *Cloud) Function(region, name string) *Function {
	defer c.lock()()
	live := c.functions[place{region, name}]
	if live == nil {
		return nil
	}
	f := *live
	f.Config, f.Code, f.Aliases, f.Versions = maps.Clone(f.Config), maps.Clone(f.Code), maps.Clone(f.Aliases), slices.Clone(f.Versions)
	return &f
}

// DeleteFunction removes a function with its versions.
func (c *Cloud) DeleteFunction(region, name string) {
	defer c.lock()()
	delete(c.functions, place{region, name})
}

// VersionNumbers returns the numbers of a function's versions, oldest first.
func (c *Cloud) VersionNumbers(region, name string) []int {
	defer c.lock()()
	var numbers []int
	if f := c.functions[place{region, name}]; f != nil {
		for _, v := range f.Versions {
			numbers = append(numbers, v.Number)
		}
	}
	return numbers
}

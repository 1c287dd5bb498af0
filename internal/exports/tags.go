package exports

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// The tags are a stored format, described in docs/formats.md. They stay out of
// CDK's prefix, under which CDK's writer takes every tag for a hold.
const (
	// RetiredKey marks an export that its writer has dropped while it was held.
	RetiredKey = "cfnh:v1:retired"

	ourPrefix   = "cfnh:"
	ownerPrefix = "cfnh:v1:owner:"
	holdPrefix  = "cfnh:v1:hold:"
	cdkPrefix   = "aws-cdk:strong-ref:"

	maxTags         = 50
	longestTagValue = 256
)

// Mark is one resource's tag on a parameter.
type Mark struct {
	// Resource is the token of the stack id and logical id.
	Resource string
	// Instance is the token of the physical id.
	Instance string
	Stack    stacks.Ref
	// Since is when the tag was first written.
	Since time.Time
	// Sent is when CloudFormation sent the request that last wrote the tag, so that an
	// older one can see that it is late. It is zero if the tag has no fourth field.
	Sent time.Time
}

// NewMark returns the mark that a resource would write now.
func NewMark(stackID, logicalID, physicalID string) Mark {
	return Mark{
		Resource: stacks.Token(stackID, logicalID), Instance: stacks.Token(physicalID),
		Stack: stacks.ParseID(stackID), Since: time.Now(),
	}
}

// Same reports whether both marks are of the same physical resource.
func (m Mark) Same(other Mark) bool {
	return m.Resource == other.Resource && m.Instance == other.Instance
}

func (m Mark) value(note string) string {
	return m.Stack.ID + " " + strconv.FormatInt(m.Since.UnixMilli(), 36) + " " + note
}

// RetiredValue is the value of [RetiredKey] when m's resource retires an export.
func (m Mark) RetiredValue() string { return m.value("-") }

// Found is what a parameter was before its present owners had it.
type Found byte

// The letters are those in the tag.
const (
	// FoundUnmarked is also what a writer records of a parameter that it creates.
	FoundUnmarked Found = 'v'
	FoundRetired  Found = 'r'
	// FoundOwned means that another writer of ours had created it.
	FoundOwned Found = 'o'
)

// Purpose is why a writer last changed a parameter.
type Purpose byte

// The letters are those in the tag.
const (
	// ForAdding is an Update that listed the name for the first time.
	ForAdding Purpose = 'a'
	// ForDeploying is a Create, or an Update that changed the value.
	ForDeploying   Purpose = 'd'
	ForRollingBack Purpose = 'b'
)

// Owner is a writer's mark. It records what the writer found, for a rollback to restore.
type Owner struct {
	Mark
	Found Found
	// FoundVersion is the parameter's version when it was taken over, or 0 if the writer created it.
	FoundVersion int64
	// Purpose is that of the request at [Mark.Sent].
	Purpose Purpose
}

// Key returns the tag's key.
func (o Owner) Key() string { return ownerPrefix + o.Resource + ":" + o.Instance }

// Value returns the tag's value.
func (o Owner) Value() string {
	value := o.value(string(rune(o.Found)) + strconv.FormatInt(o.FoundVersion, 10))
	if o.Sent.IsZero() {
		return value
	}
	return appendIfRoom(value, " "+string(rune(o.Purpose))+strconv.FormatInt(o.Sent.Unix(), 36))
}

// Hold is a reader's mark.
type Hold struct {
	Mark
	// Prefix is the [PrefixToken] of the CDK tag that goes with the hold, if any.
	Prefix string
	// FoundCDKTag means that CDK's own reader had written that tag, so a rollback leaves it.
	FoundCDKTag bool
	// Version is that of the value which the reader took, or 0 if that isn't known.
	Version int64
	// ChangedBy is a fingerprint of the properties of the reader's last Update,
	// if that took a new version. Its rollback returns to PreviousVersion.
	ChangedBy       string
	PreviousVersion int64
}

// Key returns the tag's key.
func (h Hold) Key() string { return holdPrefix + h.Resource + ":" + h.Instance }

// Value returns the tag's value.
func (h Hold) Value() string {
	value := h.value("p" + h.Prefix)
	if h.FoundCDKTag {
		value = h.value("f" + h.Prefix)
	}
	if h.Sent.IsZero() {
		return value
	}
	stamp := " " + strconv.FormatInt(h.Sent.Unix(), 36) + "." + strconv.FormatInt(h.Version, 10)
	value = appendIfRoom(value, stamp)
	if h.ChangedBy != "" && strings.HasSuffix(value, stamp) {
		value = appendIfRoom(value, "."+strconv.FormatInt(h.PreviousVersion, 10)+"."+h.ChangedBy)
	}
	return value
}

// appendIfRoom leaves out what doesn't fit beside a stack name of over 120 characters.
func appendIfRoom(value, more string) string {
	if len(value)+len(more) > longestTagValue {
		return value
	}
	return value + more
}

// illegalInTag is no regexp because Unicode classes would slow every cold start.
func illegalInTag(r rune) bool {
	return !unicode.In(r, unicode.L, unicode.Z, unicode.N) && !strings.ContainsRune("_.:/=+-@", r)
}

// CDKKey returns the key of CDK's tag for a reader's prefix, if it makes a legal one.
func CDKKey(prefix string) (key string, ok bool) {
	const longestKey = 128
	key = cdkPrefix + prefix
	return key, prefix != "" && len([]rune(key)) <= longestKey && !strings.ContainsFunc(key, illegalInTag)
}

// PrefixToken stands for a prefix in a hold, which has no room for the prefix itself.
func PrefixToken(prefix string) string { return stacks.Token(prefix)[:8] }

// Tags is what a parameter's tags say.
type Tags struct {
	// Owners has several entries while a writer is renamed, or after a takeover.
	Owners []Owner
	Holds  []Hold
	// CDKHolds are the prefixes in CDK's tags.
	CDKHolds []string
	// Retirement is the retired tag, which counts only without owners.
	Retirement *Mark
	// Unreadable are keys under our prefix that this release doesn't understand. They count as holds.
	Unreadable []string
	// Count includes the tags that are neither ours nor CDK's.
	Count int
}

// Full reports whether the parameter has no room for another tag.
func (t Tags) Full() bool { return t.Count >= maxTags }

// Retired reports whether the export is kept only for its holders.
func (t Tags) Retired() bool { return t.Retirement != nil && len(t.Owners) == 0 }

// Unmarked reports whether no writer of ours has, or had, the parameter.
func (t Tags) Unmarked() bool { return t.Retirement == nil && len(t.Owners) == 0 }

// Without returns the tags less the holds with the given keys.
func (t Tags) Without(keys []string) Tags {
	t.Holds = slices.DeleteFunc(slices.Clone(t.Holds), func(h Hold) bool { return slices.Contains(keys, h.Key()) })
	t.CDKHolds = slices.DeleteFunc(slices.Clone(t.CDKHolds), func(prefix string) bool { return slices.Contains(keys, cdkPrefix+prefix) })
	return t
}

package exports

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/stacks"
)

// ParseTags reads a parameter's tags, ignoring those that are neither ours nor CDK's.
func ParseTags(tags map[string]string) Tags {
	t := Tags{Count: len(tags)}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if prefix, ok := strings.CutPrefix(key, cdkPrefix); ok {
			t.CDKHolds = append(t.CDKHolds, prefix)
		} else if strings.HasPrefix(key, ourPrefix) && !t.add(key, tags[key]) {
			t.Unreadable = append(t.Unreadable, key)
		}
	}
	return t
}

// add reports whether it understood the tag.
func (t *Tags) add(key, value string) bool {
	// The fourth field is optional, and a later release may add more.
	fields := strings.Fields(value)
	if len(fields) < 3 {
		return false
	}
	since, err := strconv.ParseInt(fields[1], 36, 64)
	if err != nil {
		return false
	}
	mark, note, stamp := Mark{Stack: stacks.ParseID(fields[0]), Since: time.UnixMilli(since)}, fields[2], ""
	if len(fields) > 3 {
		stamp = fields[3]
	}
	if key == RetiredKey {
		t.Retirement = &mark
		return true
	}

	var hasBothIDs bool
	if ids, isHold := strings.CutPrefix(key, holdPrefix); isHold {
		if mark.Resource, mark.Instance, hasBothIDs = strings.Cut(ids, ":"); hasBothIDs {
			t.Holds = append(t.Holds, parseHold(mark, note, stamp))
		}
		return hasBothIDs
	}
	ids, isOwner := strings.CutPrefix(key, ownerPrefix)
	mark.Resource, mark.Instance, hasBothIDs = strings.Cut(ids, ":")
	version, err := strconv.ParseInt(note[1:], 10, 64)
	if !isOwner || !hasBothIDs || err != nil {
		return false
	}
	t.Owners = append(t.Owners, parseOwner(mark, Found(note[0]), version, stamp))
	return true
}

func parseOwner(mark Mark, found Found, version int64, stamp string) Owner {
	owner := Owner{Mark: mark, Found: FoundUnmarked, FoundVersion: version}
	if found == FoundRetired || found == FoundOwned {
		owner.Found = found
	}
	for _, purpose := range []Purpose{ForAdding, ForDeploying, ForRollingBack} {
		seconds, matches := strings.CutPrefix(stamp, string(rune(purpose)))
		if sent, ok := parseSeconds(seconds); matches && ok {
			owner.Purpose, owner.Sent = purpose, sent
		}
	}
	return owner
}

func parseHold(mark Mark, note, stamp string) Hold {
	hold := Hold{Mark: mark, Prefix: note[1:], FoundCDKTag: note[0] == 'f'}
	parts := strings.Split(stamp, ".")
	sent, ok := parseSeconds(parts[0])
	if !ok || len(parts) < 2 {
		return hold
	}
	// A version that can't be read is 0, which means unknown.
	hold.Sent = sent
	hold.Version, _ = strconv.ParseInt(parts[1], 10, 64)
	if len(parts) >= 4 && parts[3] != "" {
		hold.PreviousVersion, _ = strconv.ParseInt(parts[2], 10, 64)
		hold.ChangedBy = parts[3]
	}
	return hold
}

func parseSeconds(base36 string) (time.Time, bool) {
	seconds, err := strconv.ParseUint(base36, 36, 40)
	return time.Unix(int64(seconds), 0), err == nil
}

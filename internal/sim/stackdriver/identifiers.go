package stackdriver

import (
	"cmp"
	"slices"
	"strings"
)

// showsWholeIdentifier are the types whose physical id has every part, though their schemas promise only one.
var showsWholeIdentifier = []string{routeType, gatewayAttachmentType, "AWS::WAFv2::WebACL"}

// hasCompoundID reports whether the physical id is a primary identifier of several parts.
func (r *resource) hasCompoundID() bool {
	description := r.schema()
	return len(description.PrimaryIdentifier) > 1 && (description.PhysicalID == nil || slices.Contains(showsWholeIdentifier, r.typeName))
}

// compoundID takes each part from the properties, and makes up those that the service would.
func (r *resource) compoundID() string {
	var values []string
	for _, part := range r.schema().PrimaryIdentifier {
		value := r.textAt(part)
		switch {
		case r.typeName == routeType && part == "CidrBlock":
			value = r.attachmentKey()
		case r.typeName == gatewayAttachmentType && part == "AttachmentType":
			value = "IGW"
		}
		values = append(values, cmp.Or(value, r.name))
	}
	return strings.Join(values, "|")
}

// primaryIdentifier is what Cloud Control and an import know a stand-in by.
func (e Environment) primaryIdentifier(r *resource) string {
	description := r.schema()
	if description.PhysicalID == nil || r.hasCompoundID() {
		return r.id
	}
	var values []string
	for _, part := range description.PrimaryIdentifier {
		value := r.id
		if !slices.Equal(description.PhysicalID, []string{part}) {
			value = cmp.Or(r.textAt(part), r.attributes[part], e.makeUp(r, part))
		}
		values = append(values, value)
	}
	return strings.Join(values, "|")
}

// textAt returns a property by its path in a schema, such as Config.Name.
func (r *resource) textAt(path string) string {
	return r.properties.Get(strings.Split(path, ".")...).Str()
}

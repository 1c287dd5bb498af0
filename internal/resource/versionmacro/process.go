package versionmacro

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// CloudFormation's limits on a processed template, which depend on how the original was passed.
const (
	mostBytesFromS3 = 1_000_000
	mostBytesInline = 51_200
)

// Call is what the macro is told besides the template.
type Call struct {
	ProviderStack string
	// HasParameters says that the macro's entry under Transform has Parameters.
	HasParameters bool
	// Nonce and HiddenParameters are those of [versions.Options].
	Nonce            string
	HiddenParameters []string
}

// Process does the macro's work on a template, in place. Its error is what fails the deploy.
func Process(root *template.Node, call Call) (notes []string, err error) {
	if err := checkPosition(root); err != nil {
		return nil, err
	}
	if call.HasParameters {
		return nil, fmt.Errorf("this macro takes no Parameters; set KeepVersions under Metadata.%s", versions.MetadataKey)
	}
	keep, err := keepVersions(root)
	if err != nil {
		return nil, err
	}

	sizeBefore := len(root.JSON())
	options := versions.Options{ServiceToken: versions.InstalledToken(call.ProviderStack), KeepVersions: keep, Nonce: call.Nonce, HiddenParameters: call.HiddenParameters}
	var refusals []string
	for _, version := range versions.Apply(root, options) {
		if version.Outcome == versions.Undecided || version.Outcome == versions.Refused {
			refusals = append(refusals, version.Notes...)
		} else {
			notes = append(notes, version.Notes...)
		}
	}
	if len(refusals) > 0 {
		return nil, errors.New(strings.Join(refusals, " "))
	}
	versions.Unmark(root)
	writeNotes(root, notes)

	switch size := len(root.JSON()); {
	case size > mostBytesFromS3:
		return nil, fmt.Errorf("with its versions converted, the template grows from %d to %d bytes, past CloudFormation's limit of %d; "+
			"move some functions into a nested stack that lists this macro too, or inline code into S3", sizeBefore, size, mostBytesFromS3)
	case size > mostBytesInline && sizeBefore <= mostBytesInline:
		// A macro isn't told how the template was passed, so failing here would stop those from S3 too.
		notes = append(notes, fmt.Sprintf("The template grows past %d bytes, CloudFormation's limit for one that is passed inline. Deploy it from S3, as with --s3-bucket.", mostBytesInline))
		writeNotes(root, notes)
	}
	return notes, nil
}

// checkPosition refuses to run before a transform that would add versions, since they would stay native unnoticed.
func checkPosition(root *template.Node) error {
	if !root.Get("Resources").Is(template.Map) {
		return errors.New("this macro needs a whole template, with Resources; list it under Transform, not in Fn::Transform")
	}
	for id, resource := range root.Get("Resources").All() {
		if strings.HasPrefix(id, "Fn::ForEach") {
			return fmt.Errorf("%s has not been expanded; under Transform, list this macro after AWS::LanguageExtensions", id)
		}
		if strings.HasPrefix(resource.Get("Type").Str(), "AWS::Serverless::") {
			return fmt.Errorf("%s is still a SAM resource; under Transform, list this macro after AWS::Serverless-2016-10-31", id)
		}
	}
	return nil
}

func keepVersions(root *template.Node) (int, error) {
	settings := root.Get("Metadata", versions.MetadataKey)
	if settings != nil && !settings.Is(template.Map) {
		return 0, fmt.Errorf("Metadata.%s must be a map, such as {KeepVersions: 5}", versions.MetadataKey)
	}
	for key := range settings.All() {
		if key != "KeepVersions" && key != "Notes" {
			return 0, fmt.Errorf("Metadata.%s has %q, but the only setting is KeepVersions", versions.MetadataKey, key)
		}
	}
	given := settings.Get("KeepVersions")
	if given == nil {
		return 0, nil
	}
	keep, err := strconv.Atoi(given.Str())
	if err != nil || keep < 1 {
		return 0, fmt.Errorf("Metadata.%s.KeepVersions must be written as a whole number, 1 or more; leave it out to keep every version", versions.MetadataKey)
	}
	return keep, nil
}

// writeNotes uses the template's Metadata, because a macro has no way to warn,
// and a change to a native version's own Metadata would be an update of it.
func writeNotes(root *template.Node, notes []string) {
	if len(notes) == 0 {
		return
	}
	list := template.NewList()
	for _, note := range notes {
		list.Items = append(list.Items, template.NewString(note))
	}
	root.Ensure("Metadata", versions.MetadataKey).Set("Notes", list)
}

package target

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Assembly is the target that rewrites a cloud assembly where it is.
type Assembly struct {
	app    *assembly.Assembly
	loaded snapshot
	// zips are by their hash.
	zips map[string][]byte
}

// InPlace returns the target for a cloud assembly that hasn't been edited yet.
func InPlace(app *assembly.Assembly) *Assembly {
	return &Assembly{app: app, loaded: takeSnapshot(app), zips: map[string][]byte{}}
}

// ReplaceCode publishes a zip in place of the asset that a function has for its code.
func (a *Assembly) ReplaceCode(asset *assembly.Asset, function *template.Node, zip []byte) error {
	name, hash := a.stage(zip)
	if err := rekey(asset, function.Get("Properties", "Code", "S3Key"), hash); err != nil {
		return err
	}
	asset.SetSource(name)
	// The SAM CLI finds a function's code through this.
	if metadata := function.Get("Metadata"); metadata.Get("aws:asset:path") != nil {
		metadata.Set("aws:asset:path", asset.Entry.Get("source", "path"))
	}
	return nil
}

// AddCode publishes a zip as a new asset of the stack, and returns the Code of a function that runs it.
func (a *Assembly) AddCode(s *assembly.Stack, id string, zip []byte) (*template.Node, error) {
	name, hash := a.stage(zip)
	asset, err := s.AddAsset(id, name, hash+".zip")
	if err != nil {
		return nil, err
	}
	destination := asset.Entry.Get("destinations").Fields[0].Value
	bucket := template.NewString(destination.Get("bucketName").Str())
	if strings.Contains(bucket.Text, "${") {
		bucket = template.Sub(bucket.Text)
	}
	return template.NewMap().Set("S3Bucket", bucket).Set("S3Key", template.NewString(destination.Get("objectKey").Str())), nil
}

// stage hashes each zip once, though every stack of an app may run it.
func (a *Assembly) stage(zip []byte) (name, hash string) {
	for staged, data := range a.zips {
		if bytes.Equal(data, zip) {
			return zipName(staged), staged
		}
	}
	hash = hashOf(zip)
	a.zips[hash] = zip
	return zipName(hash), hash
}

func zipName(hash string) string { return "asset." + hash + ".zip" }

// Changes gives each edited template a new key, and lists the files to write.
// Under its old key the publisher would skip the upload, and the old template be deployed.
func (a *Assembly) Changes() (Changes, error) {
	changes := Changes{Dir: a.app.Dir}
	for _, s := range a.app.Stacks {
		if err := a.rekeyStack(s); err != nil {
			return changes, err
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(a.zips)) {
		if w := (Write{Name: zipName(hash), Data: a.zips[hash]}); !has(a.app.Dir, w) {
			changes.Writes = append(changes.Writes, w)
		}
	}
	for _, f := range a.app.Files() {
		if a.loaded.differs(f) {
			changes.Writes = append(changes.Writes, Write{Name: f.Name, Data: f.Bytes()})
		}
	}
	return changes, nil
}

func (a *Assembly) rekeyStack(s *assembly.Stack) error {
	// A parent's text has the key of its child, so children go first.
	for _, t := range slices.Backward(s.Templates()) {
		for logicalID, resource := range t.Root.Get("Resources").All() {
			child := t.Nested[logicalID]
			if child == nil || !child.InAssembly() || !a.loaded.differs(child.File) {
				continue
			}
			if err := rekey(s.Assets.From(child.File), assembly.NestedURL(resource), hashOf(child.Bytes())); err != nil {
				return err
			}
		}
	}
	url, asset := s.Properties.Get("stackTemplateAssetObjectUrl"), s.Assets.From(s.Template.File)
	switch {
	case !a.loaded.differs(s.Template.File) || asset == nil && url == nil:
		return nil
	case asset == nil:
		return s.Manifest.Errorf(url, "no asset of %s publishes its template, so it can't be given a new key", s.Path)
	default:
		return rekey(asset, url, hashOf(s.Template.Bytes()))
	}
}

// keyHash is the end of an object key. Whatever comes before it is the bucket's prefix.
var keyHash = regexp.MustCompile(`[0-9a-f]{64}(\.\w+)?$`)

// rekey publishes an asset under a new hash, and points its user, if any, at that.
// The asset's id and its destinations' ids stay: CDK Pipelines has them in its buildspec.
func rekey(asset *assembly.Asset, user *template.Node, hash string) error {
	var keys []*template.Node
	if user != nil {
		keys = append(keys, assembly.LastText(user))
	}
	for _, destination := range asset.Entry.Get("destinations").All() {
		keys = append(keys, destination.Get("objectKey"))
	}
	for _, key := range keys {
		if !keyHash.MatchString(key.Str()) {
			return asset.Manifest.Errorf(asset.Entry, "the key %q of this asset doesn't end in a hash, as those of CDK's own synthesizers do", key.Str())
		}
		key.Text = keyHash.ReplaceAllString(key.Text, hash+"$1")
	}
	return nil
}

package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/holdfast-release/holdfast/internal/imageref"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/plan"
)

// baseTimeout is short, as a base's registry is often out of reach of a build network.
const baseTimeout = 10 * time.Second

// findBases looks up the digest that each base image has now.
func (o *observation) findBases(ctx context.Context) error {
	if o.config.BaseImage == plan.BaseIgnore {
		return nil
	}
	images, err := o.judge.Bases(o.side())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, baseTimeout)
	defer cancel()
	o.Bases = make([]plan.Base, len(images))
	var lookups sync.WaitGroup
	for i, image := range images {
		base := &o.Bases[i]
		base.Image = image
		if o.Baseline != nil {
			base.Recorded = o.Baseline.Bases[image]
		}
		lookups.Go(func() {
			var err error
			if base.Current, err = o.baseDigest(ctx, image); err != nil {
				base.Error = err.Error()
			}
		})
	}
	lookups.Wait()
	return nil
}

func (o *observation) baseDigest(ctx context.Context, image string) (string, error) {
	if pinned := imageref.Split(image).Digest; pinned != "" {
		return pinned, nil
	}
	reference, err := imageref.Parse(image)
	if err != nil {
		return "", err
	}
	digest, err := o.registry.Digest(ctx, reference)
	if err == nil && digest == "" {
		return "", errors.New("the registry has no " + image)
	}
	return digest, err
}

// checkRebuilt marks a candidate as stale if the release is meant to bring a new image, and it is the old one.
func (o *observation) checkRebuilt(ctx context.Context) {
	if o.Candidate == nil || o.Reason == plan.Forced || o.Baseline == nil {
		return
	}
	needsNewImage := o.Reason == plan.BaseMoved || o.Reason == inputs.SettingsChanged
	if needsNewImage && o.Candidate.Digest == o.Baseline.Digest {
		o.StaleCandidate = true
		return
	}
	for i, base := range o.Bases {
		if !base.Moved() {
			continue
		}
		name := imageref.Split(base.Image).Name
		stale, err := o.registry.Predates(ctx, o.Candidate.Ref(),
			imageref.ByDigest(name, base.Recorded), imageref.ByDigest(name, base.Current))
		switch {
		case err != nil:
			o.Bases[i].Error = err.Error()
		case stale && o.RebuildsOnBase:
			o.StaleCandidate = true
		case stale:
			o.Bases[i].Predated = true
		}
	}
}

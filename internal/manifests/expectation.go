package manifests

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/compat"
)

// Rule is the rule of every finding about manifests.
const Rule = "manifests"

// Expectation is the objects that a release needs in a cluster. It is frozen in a rollout that waits for them.
type Expectation struct {
	Version string
	// Origins say where a person gets them.
	Origins []string `json:",omitempty"`
	Wants   []Want   `json:",omitempty"`
}

// Sighting is what a cluster shows of one Want.
type Sighting struct {
	Copies []Copy
	// Unserved is set if the cluster does not know the kind, and Forbidden if Holdfast may not look everywhere.
	Unserved, Forbidden bool
}

// Copy is a live object. Its namespace is "" for a kind that has none.
type Copy struct {
	Namespace string
	JSON      []byte
}

// Lack is an object that a cluster was not seen to have.
type Lack struct {
	Object, Reason string
	// Unseen is set if Holdfast may not read it.
	Unseen bool
}

// Lacks are what a cluster was not seen to have.
type Lacks []Lack

// Explained names each with its reason.
func (lacks Lacks) Explained() (lines []string) {
	for _, lack := range lacks {
		lines = append(lines, fmt.Sprintf("%s (%s)", lack.Object, lack.Reason))
	}
	return lines
}

// Judge returns what a cluster lacks, given a sighting of each want and the environment's namespaces.
// One copy is enough, and each that there is must be right.
func Judge(wants []Want, seen []Sighting, environment []string) (lacks Lacks) {
	for i, w := range wants {
		lack := Lack{Object: w.String(), Reason: w.faultOfAny(seen[i].Copies, environment)}
		switch {
		case lack.Reason != "":
		case seen[i].Forbidden:
			lack.Reason = "may not be read"
			lack.Unseen = true
		case seen[i].Unserved:
			lack.Reason = "the cluster serves no such kind in " + w.APIVersion
		case len(seen[i].Copies) == 0:
			lack.Reason = "absent"
		default:
			continue
		}
		lacks = append(lacks, lack)
	}
	return lacks
}

func (w Want) faultOfAny(copies []Copy, environment []string) string {
	for _, live := range copies {
		fault := w.fault(live.JSON, environment)
		if fault != "" && len(copies) > 1 {
			return fault + " in " + live.Namespace
		}
		if fault != "" {
			return fault
		}
	}
	return ""
}

// String names the object as a cluster has it.
func (w Want) String() string {
	ref := w.Ref
	ref.Name = w.InstalledName()
	if w.InstalledIn != "" {
		ref.Namespace = ""
	}
	return ref.String()
}

// Names names the wanted objects.
func (e Expectation) Names() (names []string) {
	for _, w := range e.Wants {
		names = append(names, w.String())
	}
	return names
}

// Finding says how a cluster stands. If it lacks anything, that is an error which a rollout waits out.
func (e Expectation) Finding(lacks Lacks) compat.Finding {
	if len(lacks) == 0 {
		return compat.Finding{
			Rule:     Rule,
			Severity: compat.Info,
			Objects:  e.Names(),
			Message:  fmt.Sprintf("The cluster has the install manifests that %s brings.", e.Version),
		}
	}
	f := compat.Finding{
		Rule:     Rule,
		Severity: compat.Error,
		Awaited:  true,
		Objects:  lacks.Explained(),
		Message:  fmt.Sprintf("The cluster lacks install manifests that %s brings.", e.Version),
		Remedy:   e.Remedy(),
	}
	isSeen := func(lack Lack) bool { return !lack.Unseen }
	const grant = "Let Holdfast get them, as deploy/rbac-manifests.yaml does."
	switch {
	case !slices.ContainsFunc(lacks, isSeen):
		f.Message = fmt.Sprintf("Holdfast may not read install manifests that %s brings.", e.Version)
		f.Remedy = grant + " " + f.Remedy
	case slices.ContainsFunc(lacks, func(lack Lack) bool { return lack.Unseen }):
		f.Message += " Holdfast may not read others."
		f.Remedy += " " + grant
	}
	return f
}

// Remedy says how to get the objects. Their files may be only bases, and a whole install also sets images.
func (e Expectation) Remedy() string {
	return "Render them as your install does, from " + strings.Join(e.Origins, ", and from ") +
		". Apply only these objects, without the controller's image."
}

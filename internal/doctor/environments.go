package doctor

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/kube"
	"github.com/holdfast-release/holdfast/internal/kuberef"
)

func environmentChecks(project *config.Project) (checks []check) {
	for _, env := range project.Environments {
		checks = append(checks, check{"cluster", project.Name + "/" + env.Name, func(ctx context.Context) Finding {
			if env.Listing != "" {
				return tryListing(env)
			}
			return tryCluster(ctx, project, env)
		}})
	}
	return checks
}

func tryListing(env *config.Environment) Finding {
	content, err := os.ReadFile(env.Listing)
	if err == nil {
		_, err = kube.ReadListing(string(content), env.Scope())
	}
	return outcome(err, "its listing can be read", "Save the output of \"kubectl get -o yaml\" there.")
}

func tryCluster(ctx context.Context, project *config.Project, env *config.Environment) Finding {
	count, lacking, err := permissions(ctx, project, env)
	if err != nil {
		return failed(err, "Check the environment's kubeconfig and context, and that its credentials have not expired.")
	}
	if len(lacking) == 0 {
		return passed("grants all %d permissions", count)
	}
	return Finding{
		Status:  Failed,
		Message: "may not " + strings.Join(lacking, "; "),
		Remedy: "Grant these to Holdfast's account: deploy/rbac.yaml has the roles, " +
			"and the Helm chart makes them from its rbac values.",
	}
}

func permissions(
	ctx context.Context, project *config.Project, env *config.Environment,
) (count int, lacking []string, err error) {
	client, err := kube.Connect(env.Kubeconfig, env.Context, env.Scope())
	if err != nil {
		return 0, nil, err
	}
	var read []kuberef.Object
	for _, c := range project.Components {
		for _, gate := range c.Gates {
			object, _ := gate.Awaits()
			read = append(read, object)
		}
	}
	for _, value := range project.ChangedValues {
		read = append(read, kuberef.Object{APIVersion: value.APIVersion, Kind: value.Kind})
	}
	needs := client.Needs(ctx, env.Apply != config.ApplyExternal)
	for _, object := range read {
		more, err := client.NeedsToRead(ctx, object)
		if err != nil {
			return 0, nil, err
		}
		more = slices.DeleteFunc(more, func(p kube.Permission) bool { return slices.Contains(needs, p) })
		needs = append(needs, more...)
	}
	for _, need := range needs {
		allowed, err := client.May(ctx, need)
		if err != nil {
			return 0, nil, err
		}
		if !allowed {
			lacking = append(lacking, need.String())
		}
	}
	return len(needs), lacking, nil
}

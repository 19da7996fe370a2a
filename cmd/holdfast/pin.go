package main

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/consumer"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

func (h *program) pinCommand() *cobra.Command {
	var version string
	var pin pinFlag
	var patterns []string
	var dryRun bool
	command := &cobra.Command{
		Use:   "pin FILE",
		Short: "Write a release's images into a file, and change nothing else",
		Long: `Write a release's images into a file. It may be ModelMesh's ConfigMap or config-defaults.yaml,
KServe's inferenceservice-config, a kustomization, Helm values or manifests; with --pattern, any text.
A reference that already names the right tag or digest is left as it is.`,
		Example: "  holdfast pin model-serving-config.yaml\n" +
			"  holdfast pin install.sh --pattern 'PROXY_VERSION={{rest-proxy.tag}}'",
		Args: takes("FILE"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			options := consumer.Options{Pin: pin.Pin, Convert: pin.Pin != matrix.PinAuto}
			for _, text := range patterns {
				pattern, err := consumer.ParsePattern(text)
				if err != nil {
					return fault.Invalid.Errorf("%w", err)
				}
				options.Patterns = append(options.Patterns, pattern)
			}
			m, err := apiGet[matrix.Matrix](ctx, api, api.path("matrix")+"?version="+url.QueryEscape(version))
			if err != nil {
				return err
			}
			if m.Withdrawn != "" {
				h.progress("Warning: %s was withdrawn: %s", m.Version, m.Withdrawn)
			}
			return h.pinFile(args[0], m, options, dryRun)
		}),
	}
	command.Flags().StringVar(&version, "release", "", "the release's `VERSION` (default: the highest published)")
	command.Flags().Var(&pin, "pin", "write every reference this way, even a current one, which restarts its pods")
	command.Flags().StringArrayVar(&patterns, "pattern", nil,
		"treat the file as text, and replace the placeholder in this `text`")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show the changes, and leave the file as it is")
	return command
}

func (h *program) pinFile(file string, m matrix.Matrix, options consumer.Options, dryRun bool) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return fault.Invalid.Errorf("%w", err)
	}
	pinned, err := consumer.Pin(file, string(content), m, options)
	if err == nil && !dryRun && pinned.Text != string(content) {
		err = replaceFile(file, pinned.Text)
	}
	if err != nil {
		return err
	}
	result := struct {
		File    string            `json:"file"`
		Version string            `json:"version"`
		Changes []consumer.Change `json:"changes"`
	}{file, m.Version, pinned.Changes}
	return h.print(result, func(p *page) {
		for _, change := range pinned.Changes {
			p.line("%s\t%s\t->\t%s", cmp.Or(change.Component, "version"), cmp.Or(change.From, "(none)"), change.To)
		}
		if len(pinned.Changes) == 0 {
			p.line("%s already matches %s.", file, m.Version)
		}
	})
}

// replaceFile swaps a file whole, so that a full disk cannot leave half of it. A link and the mode stay.
func replaceFile(file, text string) error {
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := cmp.Or(err, draft.Chmod(info.Mode()), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}

package main

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// pinFlag is --pin.
type pinFlag struct{ matrix.Pin }

func (f *pinFlag) String() string { return string(f.Pin) }
func (f *pinFlag) Type() string   { return "digest|tag" }

func (f *pinFlag) Set(value string) error {
	f.Pin = matrix.Pin(value)
	if f.Pin != matrix.PinDigest && f.Pin != matrix.PinTag {
		return fault.Invalid.Errorf("choose digest or tag")
	}
	return nil
}

func (h *program) matrixCommand() *cobra.Command {
	var pin pinFlag
	command := &cobra.Command{
		Use:         "matrix [VERSION]",
		Short:       "Show what a release ships; by default, the highest published",
		Long:        "Show what a release ships. -o takes " + strings.Join(matrix.Formats, ", ") + ".",
		Example:     "  holdfast matrix -o modelmesh > model-serving-config.yaml",
		Annotations: map[string]string{formatsAnnotation: strings.Join(matrix.Formats, " ")},
		Args:        takes("[VERSION]"),
		RunE: h.inProject(func(ctx context.Context, api projectAPI, args []string) error {
			query := url.Values{"version": args, "format": {h.output}, "pin": {pin.String()}}
			body, err := api.Raw(ctx, http.MethodGet, api.path("matrix")+"?"+query.Encode(), nil)
			if err == nil {
				_, err = h.stdout.Write(body)
			}
			return err
		}),
	}
	command.Flags().Var(&pin, "pin", "write every reference this way; going from a tag to its own digest restarts pods")
	return command
}

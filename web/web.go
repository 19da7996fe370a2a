// Package web is the dashboard's templates, styles and script. There is no build step.
package web

import "embed"

// Files holds layout.html, parts.html, a template for each page under pages, and assets.
//
//go:embed *.html pages assets
var Files embed.FS

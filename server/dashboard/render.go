package dashboard

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/access"
	"github.com/holdfast-release/holdfast/internal/config"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/store"
	"github.com/holdfast-release/holdfast/web"
)

// view is a page to render.
type view struct {
	template string
	Title    string
	// Tab is the part of the navigation that is current.
	Tab  string
	Body any
}

// frame is what every template gets.
type frame struct {
	view
	Actor    access.Actor
	CSRF     string
	Projects []*config.Project
	Project  *config.Project
	// Base is the address of the project's pages.
	Base   string
	Demo   bool
	Assets string
}

// Can reports whether the visitor has a role.
func (f frame) Can(role access.Role) bool { return f.Actor.Name != "" && f.Actor.Has(role) }

// Parsing waits for the first page, which spares the commands that never show one.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(web.Files, "*.html"))
	files, _ := fs.Glob(web.Files, "pages/*.html")
	pages := map[string]*template.Template{}
	for _, file := range files {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(web.Files, file))
	}
	return pages
})

// assetsVersion changes with the assets, so that they can be cached for good.
var assetsVersion = sync.OnceValue(func() string {
	files, _ := fs.Glob(web.Files, "assets/*")
	hash := sha256.New()
	for _, file := range files {
		content, _ := web.Files.ReadFile(file)
		hash.Write(content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
})

func serveAsset(c *gin.Context) {
	c.Header("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(c.Writer, c.Request, web.Files, "assets/"+c.Param("name"))
}

func (v *visit) answer(page view, err error) {
	if err != nil {
		v.fail(err)
	} else if !v.Writer.Written() && page.template != "" {
		v.render(http.StatusOK, page)
	}
}

func (v *visit) render(status int, page view) {
	f := frame{view: page, Actor: v.actor, CSRF: v.csrf, Project: v.project, Demo: v.Push != nil, Assets: assetsVersion()}
	if v.actor.Name != "" {
		if f.Projects = v.Config.Load().Projects; f.Project == nil && len(f.Projects) > 0 {
			f.Project = f.Projects[0]
		}
	}
	if f.Project != nil {
		f.Base = "/projects/" + f.Project.Name
	}
	var html bytes.Buffer
	if err := templates()[page.template].Execute(&html, f); err != nil {
		panic(err) // The router logs it and answers 500, and no half page goes out.
	}
	v.Data(status, "text/html; charset=utf-8", html.Bytes())
}

var errorTitles = map[fault.Kind]string{
	fault.Failed: "That did not work", fault.Invalid: "Check what you entered", fault.NotFound: "Not found",
	fault.Refused: "Holdfast refused this", fault.Unavailable: "A service does not answer", fault.Forbidden: "You may not do this",
}

func (v *visit) fail(err error) {
	kind := fault.KindOf(err)
	v.render(kind.Status(), view{template: "error", Title: errorTitles[kind], Body: fault.Redact(err.Error())})
	v.Abort()
}

// number reads a whole number from the query; anything else is 0.
func (v *visit) number(name string) int {
	n, _ := strconv.ParseInt(v.Query(name), 10, 32)
	return max(int(n), 0)
}

// listPage is a page of a list from the database.
type listPage[T any] struct {
	Items []T
	Next  int64
	Later bool
}

const itemsPerPage = 30

func paged[T any](v *visit, list func(store.Page) ([]T, int64, error)) (page listPage[T], err error) {
	before := int64(v.number("before"))
	page.Items, page.Next, err = list(store.Page{Before: before, Limit: itemsPerPage})
	page.Later = before > 0
	return page, err
}

"""What a package defines, by each language's own parser, and by a simple rule to compare with."""

import ast
import json
import re
import subprocess
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    # Its class, or "".
    owner: str
    name: str


_TYPESCRIPT = """
const ts = require("typescript"), fs = require("fs"), found = [];
const shape = (node) => {
  if (ts.isParenthesizedExpression(node)) return shape(node.expression);
  const parts = [node.kind, node.text ?? node.operator ?? "", node.flags & 3];
  ts.forEachChild(node, (child) => void parts.push(shape(child)));
  return parts;
};
for (const file of process.argv.slice(1)) {
  const add = (owner, node) =>
    node.name?.text && found.push([file, owner, node.name.text, JSON.stringify(shape(node))]);
  const source = ts.createSourceFile(file, fs.readFileSync(file, "utf8"), ts.ScriptTarget.Latest);
  for (const top of source.statements) {
    if (ts.isFunctionDeclaration(top) && top.body) {
      top.modifiers = top.modifiers?.filter((one) => one.kind == ts.SyntaxKind.AsyncKeyword);
      add("", top);
    }
    if (ts.isClassDeclaration(top) && top.name)
      top.members.filter((one) => one.body).forEach((one) => add(top.name.text, one));
    for (const one of top.declarationList?.declarations ?? [])
      if (one.initializer && !one.initializer.getText(source).startsWith("require(")) add("", one);
  }
}
console.log(JSON.stringify(found));"""
_GO = """
package main
import ("encoding/json"; "fmt"; "go/ast"; "go/parser"; "go/token"; "go/types"; "os"; "strings")
func main() {
    var found [][]string
    for _, file := range os.Args[2:] {
        source, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
        if err != nil { panic(err) }
        for _, top := range source.Decls {
            function, ok := top.(*ast.FuncDecl)
            if !ok { continue }
            owner, shape := "", ""
            if function.Recv != nil {
                owner = strings.TrimLeft(types.ExprString(function.Recv.List[0].Type), "*")
            }
            ast.Inspect(function, func(node ast.Node) bool {
                shape += fmt.Sprintf("%T ", node)
                switch one := node.(type) {
                case *ast.Ident: shape += one.Name
                case *ast.BasicLit: shape += one.Value
                case *ast.BinaryExpr: shape += one.Op.String()
                case *ast.UnaryExpr: shape += one.Op.String()
                case *ast.AssignStmt: shape += one.Tok.String()
                case *ast.BranchStmt: shape += one.Tok.String()
                }
                return true
            })
            found = append(found, []string{file, owner, function.Name.Name, shape})
        }
    }
    json.NewEncoder(os.Stdout).Encode(found)
}"""


def by_own_parser(package: Path, ending: str, tools: Path) -> dict[Place, str]:
    """Map each function and method, and JavaScript's top-level variables, to its syntax tree."""
    files = sorted(str(one) for one in package.rglob(f"*{ending}") if "_test" not in one.name)
    if ending == ".py":
        rows = [row for file in files for row in _python(file)]
    else:
        (tools / "oracle.go").write_text(_GO)
        command = (
            ["go", "run", "oracle.go", "--"] if ending == ".go" else ["node", "-e", _TYPESCRIPT]
        )
        done = subprocess.run([*command, *files], cwd=tools, check=True, capture_output=True)
        rows = json.loads(done.stdout)
    trees: dict[Place, str] = {}
    for file, owner, name, tree in rows:
        place = Place(f"src/{Path(file).relative_to(package).as_posix()}", owner, name)
        trees[place] = trees.get(place, "") + tree
    return trees


def _python(file: str) -> list[tuple[str, str, str, str]]:
    module = ast.parse(Path(file).read_bytes())
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    for node in ast.walk(module):
        if isinstance(node, (*functions, ast.ClassDef)) and ast.get_docstring(node) is not None:
            del node.body[0]
    scopes = [module, *(node for node in ast.walk(module) if isinstance(node, ast.ClassDef))]
    return [
        (file, getattr(scope, "name", ""), node.name, ast.dump(node))
        for scope in scopes
        for node in scope.body
        if isinstance(node, functions)
    ]


def by_simple_rule(text: str, place: Place) -> str | None:
    """Return a definition's text without its formatting, found by indentation or by braces."""
    is_python = place.file.endswith(".py")
    comment = r'"""(?s:.*?)"""|#.*' if is_python else r"/\*(?s:.*?)\*/|//.*"
    string = r"""(?!"{3})("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    text = re.sub(f"{string}|{comment}", r"\1", text)
    start = rf"(?:def|function\*?|func|const|let|var) +{place.name}\b"
    if place.owner and place.file.endswith(".go"):
        start = rf"func \(\w* ?\*?{place.owner}\) {place.name}\b"
    elif place.owner:
        text = _block(text, rf"class {place.owner}\b", is_python)
        start = start if is_python else rf"(?m:^) *(?:\w+ )*{place.name}(?=[<(].*[{{(,]\n)"
    return re.sub(r"[\s,;()]", "", _block(text, start, is_python)).replace("'", '"') or None


def _block(text: str, start: str, is_python: bool) -> str:
    if is_python:
        pattern = rf"(?m)^( *)(?:async )?{start}.*(?:\n(?:\1[ )].*| *$))*"
        return "\n".join(found[0] for found in re.finditer(pattern, text))
    found = re.search(start, text)
    depth = 0
    for mark in re.finditer(r"[({\[\]});]", text[found.start() :]) if found else ():
        depth += (mark[0] in "({[") - (mark[0] in ")}]")
        if depth == 0 and mark[0] in "};":
            return text[found.start() : found.start() + mark.end()]
    return ""

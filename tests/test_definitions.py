"""Finding definitions in each language, and what does and doesn't change their fingerprints."""

import pytest

from lorepath.repository.anchors.defining import Parser

# By file: its text, the same after a formatter and new comments, and its definitions' owners.
# Each definition has a 7 of its own, in the order given.
SAMPLES = {
    "a.py": (
        """LIMIT = 7
class Cart:
    RATE: int = 7
    @cached
    async def total(self, a,b = 'it\\'s'):
        local = f'{a}' 'x'
        return a, (b+7)
""",
        '''LIMIT = 7  # Why.
class Cart:
    RATE: int = (
        7
    )

    @cached
    async def total(
        self,
        a,
        b="it's",
    ):
        """Adds up."""
        local = f"{a}x"
        # Both.
        return (a, b + 7)
''',
        {"LIMIT": "", "RATE": "Cart", "total": "Cart"},
    ),
    "a.js": (
        """const local = require('x')
export const LIMIT = {a: 7, 'b': .50}
class Cart { #total(a) { return a.map(x => x * 7) }
  add = () => <p>It's  {7}</p> }
Shop.prototype.open = function () { const local = /['{]/; return 7 }
const api = { fetch: async () => 7 }
""",
        """const local = require("x");
export const LIMIT = { a: 7, b: 0.5, };
class Cart {
  /** Adds up. */
  #total(a) {
    return a.map((x) => x * 7);
  }
  add = () => (
    <p>
      It's {7}
    </p>
  );
}
Shop.prototype.open = function () {
  const local = /['{]/;
  return 7;
};
const api = { fetch: async () => 7 };
""",
        {"LIMIT": "", "total": "Cart", "add": "Cart", "open": "Shop", "fetch": "api"},
    ),
    "a.ts": (
        """export function pick<T>(a: 'x' | 'y'): T { let local = 7; return local }
abstract class Cart<T> { private static readonly RATE: number = 7
  get total(): number { return 7 } }
""",
        """export function pick<T>(
  a:
    | "x"
    | "y",
): T {
  let local = 7; // Why.
  return local;
}
abstract class Cart<T> {
  private static readonly RATE: number = 7;
  get total(): number {
    return 7;
  }
}
""",
        {"pick": "", "RATE": "Cart", "total": "Cart"},
    ),
    "a.go": (
        """package a
const ( Limit = 7; Other = 1; )
type Cart[T any] struct{}
func (c *Cart[T]) Total(a int) int { var local = add(a,7); return local }
""",
        """package a

const (
\tLimit = 7 // Why.
\tOther = 1
)

type Cart[T any] struct{}

// Total adds up.
func (c *Cart[T]) Total(a int) int {
\tvar local = add(
\t\ta,
\t\t7,
\t)
\treturn local
}
""",
        {"Limit": "", "Total": "Cart"},
    ),
    "a.rs": (
        """const LIMIT: u32 = 7;
struct Cart<'a>(&'a str);
impl<'a> Sum for Cart<'a> { fn total(&self) -> u32 { let local = match a { 1 => f('}'), _ => 7 }; local } }
""",  # noqa: E501
        """const LIMIT: u32 = 7;
struct Cart<'a>(&'a str);
impl<'a> Sum for Cart<'a> {
    /// Adds up.
    fn total(&self) -> u32 {
        let local = match a {
            1 => {
                f('}')
            }
            _ => 7,
        };
        local
    }
}
""",
        {"LIMIT": "", "total": "Cart"},
    ),
    "Cart.java": (
        """class Cart { static final int LIMIT = 7; Cart() { int local = 1; }
  int total(int a) { if (a > 0) return 7; return 0; } int total() { return 0; } }
""",
        """class Cart {
  static final int LIMIT = 7;

  Cart() {
    int local = 1;
  }

  int total() {
    return 0;
  }

  /** Adds up. */
  int total(int a) {
    if (a > 0) {
      return 7;
    }
    return 0;
  }
}
""",
        {"LIMIT": "Cart", "total": "Cart"},
    ),
    "a.c": (
        """#define LIMIT (1+7)
struct Cart { int a; };
static const char *names[] = {"7"};
int total(void);
static char **total(struct Cart *c){int local=7;return local;}
""",
        """#define LIMIT \\
    (1 + 7) /* Why. */
struct Cart { int a; };
static const char* names[] = {
    "7",
};
static char**
total (struct Cart* c)
{
  int local = 7; // Why.
  return local;
}
""",
        {"LIMIT": "", "names": "", "total": ""},
    ),
}


def defined(path, text, name):
    found = Parser().defined(path, text.encode(), name)
    return {(one.owner, one.fingerprint) for one in found}


@pytest.mark.parametrize("path", SAMPLES)
def test_only_a_change_to_what_a_definition_does_changes_its_fingerprint(path):
    text, formatted, owners = SAMPLES[path]
    assert defined(path, text, "local") == set() and defined(path, text, "Cart") == {("", "")}
    for number, (name, owner) in enumerate(owners.items()):
        found = defined(path, text, name)
        assert {one for one, _ in found} == {owner}, name
        for same in (formatted, formatted.replace("\n", "\r\n")):
            assert defined(path, same, name) == found, name
        edited = text.replace("7", "\0", number).replace("7", "8", 1).replace("\0", "7")
        assert [
            one for one in owners if defined(path, edited, one) != defined(path, text, one)
        ] == [name]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if a:\n        b()\n    c()", "if a:\n        b()\n        c()"),
        ("return (a + b) * c", "return a + b * c"),
        ("return (a,)", "return (a)"),
        ("return g((a, b))", "return g(a, b)"),
        ("return g", "return g()"),
        ("return 'a b'", "return 'a  b'"),
        ("return 'a'", "return a"),
        ("return '\\n'", "return r'\\n'"),
        ("return '# a'", "return '# b'"),
        ("return f'{a}'", "return '{a}'"),
        ("return {'a': 1}", "return {a: 1}"),
    ],
)
def test_a_small_change_is_no_formatting(before, after):
    one, other = (defined("a.py", f"def f():\n    {body}\n", "f") for body in (before, after))
    assert one != other


def test_deep_nesting_is_no_trouble():
    assert defined("a.js", f"function f() {{ return {'[' * 5_000}{']' * 5_000} }}", "f")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.ts", "class A {\n  @Get('7')\n  // Why.\n  f() {}\n}"),
        ("a.rs", "#[cfg(v7)]\n/// Why.\nfn f() {}"),
        ("a.tsx", "function A() { const f = useCallback(() => 7, []) }"),
    ],
)
def test_decorators_attributes_and_wrapped_functions_count(path, text):
    assert defined(path, text, "f") != defined(path, text.replace("7", "8"), "f")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f():\n" + "".join(f"{' ' * n}if a:\n" for n in range(1, 600)) + ' "N"+x'),
        ("a.py", "def f():\n    x = 1\n" + "    # c\n" * 100_000 + "    return 1\n"),
        ("a.rs", "cfg_rt! { fn f() {} }"),
        ("A.java", "class A { void e() { if (x) { } void f() {} }"),
    ],
    ids=["deep", "slow", "macro", "half edited"],
)
def test_what_can_not_be_parsed_is_not_taken_for_gone(path, text):
    assert Parser().defined(path, text.encode(), "f") != []

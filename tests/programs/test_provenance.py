"""What a trace knows about the Python program."""
import json

from support import HuskTest

PROGRAM = """
    def inner(x):
        y = torch.sin(x)
        return y.sum(dim=0)
    def loss(params, x):
        return inner(params["w"] * x)
    per_sample = vmap(grad(loss), in_dims=(None, 1))
    torch.manual_seed(7)
    per_sample({"w": torch.ones(2)}, torch.ones(2, 3))
    with torch.no_grad():
        jacfwd(inner)(torch.ones(2))
"""


class Provenance(HuskTest):
    def setUp(self):
        super().setUp()
        self.husk("record", self.write(PROGRAM), "--steps", "3")

    def test_call_stack(self):
        stack = self.rows("""WITH RECURSIVE stack(id) AS (
                SELECT * FROM (SELECT frame FROM events WHERE name = 'sin' LIMIT 1)
                UNION ALL SELECT caller FROM frames JOIN stack USING (id))
            SELECT function, line, target FROM stack JOIN frames USING (id)""")
        self.assertEqual(stack, [("inner", 3, "y"), ("loss", 6, None), ("<module>", 9, None)])

    def test_where_transforms_were_built_called_and_returned_from(self):
        line = "(SELECT line FROM frames WHERE id = {}_at)".format
        found = self.rows(f"SELECT api, transform, function, {line('built')}, {line('called')},"
                          f" {line('returned')} FROM transforms ORDER BY event")
        self.assertEqual(found, [("vmap", "vmap", "grad(loss)", 7, 9, 6),
                                 ("grad", "grad", "loss", 7, 9, 6),
                                 ("jacfwd", "vmap", "inner", 11, 11, 4),
                                 ("jacfwd", "jvp", "inner", 11, 11, 4)])

    def arguments(self, condition):
        rows = self.rows(f"SELECT arguments FROM events WHERE {condition} LIMIT 1")
        return json.loads(rows[0][0])

    def test_arguments_options_paths_and_seeds(self):
        self.assertEqual(self.arguments("name = 'sum'"), {"dim": [0], "keepdim": False})
        self.assertEqual(self.arguments("kind = 'transform'"), {"in_dims": [None, 1]})
        self.assertEqual(self.arguments("kind = 'wrap' AND level = 2"),
                         {"path": "args[0]['w']", "name": "params['w']"})
        self.assertEqual(self.arguments("name = 'manual_seed'"), {"seed": 7})
        self.assertEqual(self.rows("SELECT value FROM info WHERE key = 'arguments'"),
                         [('["--steps", "3"]',)])

    def test_grad_mode(self):
        modes = self.rows("SELECT grad_enabled FROM events WHERE kind = 'call' AND name = 'sin'")
        self.assertEqual(modes, [(1,), (0,)])

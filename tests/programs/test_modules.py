"""What a trace says about modules."""
import json

from support import HuskTest


class Modules(HuskTest):
    def test_an_op_knows_the_innermost_module_by_its_path_from_the_outermost(self):
        self.record("""
            from torch import nn
            class Net(nn.Module):
                def __init__(self):
                    super().__init__()
                    self.encoder = nn.Sequential(nn.Identity(), nn.Tanh())
                def forward(self, x):
                    return nn.Sigmoid()(self.encoder(x).sin())
            net = Net()
            vmap(net)(torch.ones(2)).cos()
            net.encoder(torch.ones(2))
        """)
        self.assertEqual(
            self.rows("SELECT name, module FROM events WHERE kind = 'call' AND name != 'ones'"),
            [("tanh", "encoder.1 (Tanh)"), ("sin", "Net"), ("sigmoid", "Sigmoid"), ("cos", None),
             ("tanh", "1 (Tanh)")])

    def test_functional_call_says_which_names_it_ignored(self):
        self.record("""
            net = torch.nn.Sequential(torch.nn.Linear(1, 1))
            functional_call(net, {"0.bias": torch.ones(1), "weight": torch.ones(1)}, torch.ones(1))
        """)
        [(facts,)] = self.rows("SELECT arguments FROM events WHERE name = 'functional_call'")
        self.assertEqual(json.loads(facts), {"used": ["0.bias"], "ignored": ["weight"]})

    def test_batch_norm_names_a_way_out_under_each_transform(self):
        for call in "vmap(norm)(torch.ones(2, 3, 1))", "jacrev(norm)(torch.ones(3, 1))":
            with self.subTest(call):
                script = self.write(f"norm = torch.nn.BatchNorm1d(1); {call}")
                self.assertIn("replace_all_batch_norm_modules_",
                              self.husk("run", script, status=1).stderr)

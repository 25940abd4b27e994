"""The special functions, and the rarer ops that work element by element."""
from _expressions import examine_all
from _values import draw

UNARY = "lgamma digamma erfinv logit sinc signbit special.ndtr special.expit".split()
BINARY = "copysign fmax fmin xlogy true_divide float_power logaddexp2".split()

EXPRESSIONS = [
    *(f"torch.{op}({a})" for op in UNARY for a in "x p z s e i w".split()),
    *(f"torch.{op}({a})" for op in BINARY
      for a in ["x, y", "p, v", "z, z.flip(1)", "s, x", "i, i"]),
    """(30 * x).lgamma(); (30 * x).digamma(); (-z).digamma(); x.polygamma(1)
    torch.polygamma(2, x); (p + 20).polygamma(3); x.polygamma(0); x.polygamma(-1)
    x.float().digamma(); p.float().erfinv(); (1 - p ** 12 / 10).erfinv()
    (p * 1e-12).erfinv() * 1e12; (z - 1).erfinv(); p.logit(0.3); z.logit(eps=0.25)
    (z / 4).logit(0.25); x.logit(None); i.logit(0.1); x.copysign(-1); z.copysign(-0.0)
    w.copysign(x); x.copysign(w); w.fmax(x); x.fmin(w); w.fmax(w); z.xlogy(0); torch.xlogy(2, p)
    torch.xlogy(0, z); z.xlogy(w); x.xlogy(0.3); z.xlogy(z); i.heaviside(i + 2); i.heaviside(x)
    torch.rsub(x, y, alpha=2); torch.rsub(x, 1, alpha=3); i.bitwise_left_shift(3)
    (-9 * i).bitwise_right_shift(i); i.bitwise_left_shift(64); (-i).int().bitwise_right_shift(40)
    x.bitwise_left_shift(1); torch.float_power(2, i); x.lerp(y, p); x.lerp(v, s); x.lerp(y, 1)
    w.max(); w.min(); w.relu().max(); x.clamp(min=w); x.clamp(v, None); x.clamp(v, v)
    z.clamp(max=z); i.clamp(0.5, 1.5); i.clamp(max=1); x.round(decimals=-1); x.addcmul(i, i)
    x.nan_to_num(nan=2.0); i.add(i, alpha=2); i.add(i, alpha=0.5); i.addcdiv(i, i + 1)
    i.lerp(i, 1); m.abs(); m.sign(); m.square(); m ** 2; m.ceil(); m.sqrt(); m.clamp(0, 1)
    i.div(2, rounding_mode='floor'); (-i).div(2, rounding_mode='trunc'); i // 0; x // 0; x % 0
    i.isclose(i + 1, atol=1); x.isclose(y, rtol=2); w % 2; w // 2; 2 % w; w.fmod(2); 2 // w
    w.pow(0.5); w ** -0.5; torch.full((2,), s)""",
]

# PyTorch lacks these derivatives.
BEYOND_PYTORCH = r"(grad|jvp) .*(//|2 % w)"
# It has a finite slope at the poles of digamma, and passes fmax's to a NaN that lost.
WRONG_IN_PYTORCH = r"(grad|jvp) (\(-z\).digamma|w.fmax|x.fmin\(w)"

examine_all(EXPRESSIONS, draw, f"{BEYOND_PYTORCH}|{WRONG_IN_PYTORCH}")

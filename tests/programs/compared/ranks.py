"""Medians, running extremes, searches, distances and areas."""
from _expressions import examine_all
from _values import draw

ALONG = "median nanmedian nansum nanmean cummax cummin logcumsumexp".split()

EXPRESSIONS = [
    *(f"torch.{op}({a})" for op in ALONG
      for a in ["c, 1", "c, -1", "z, 1", "w, 1", "s, 0", "e, 0", "e, 1", "x, 2"]),
    *(f"torch.{op}(i, 0)" for op in ALONG[:-1]),
    *(f"torch.{op}({a})" for op in "median nanmedian nansum nanmean msort aminmax unique".split()
      for a in "c z w s e i".split()),
    """c.median(1, keepdim=True); (w * 0).nanmedian(1); c.nansum((0, 2), True); m.nansum()
    w.nanmean(dtype=torch.float32); c.kthvalue(2); c.kthvalue(1, 0, True); c.kthvalue(5)
    w.kthvalue(3); s.kthvalue(1); c.aminmax(dim=1, keepdim=True); (500 * c).logcumsumexp(2)
    w.flip(1).cummax(1); w.flip(1).cummin(1); m.cummax(1); torch.var_mean(c, False)
    torch.std_mean(c, unbiased=False); c.quantile(0.3); c.quantile(p[0], 1)
    c.quantile(p[0], keepdim=True); c.quantile(1.5); s.quantile(1)
    c.quantile(0.4, -1, True, interpolation='midpoint'); c.quantile(0.4, interpolation='lower')
    c.quantile(0.4, interpolation='higher'); c.quantile(0.4, 2, interpolation='nearest')
    e.quantile(0); (w * 0 + x).quantile(0.5, 1); (w * 0 + x).nanquantile(0.25, 1)
    c.quantile(0, interpolation='x'); torch.searchsorted(v.sort()[0], x)
    torch.searchsorted(x.sort()[0], y[:, :2]); torch.searchsorted(v, e)
    torch.searchsorted(z[0], z, right=True); torch.searchsorted(z[0], 2, side='left')
    torch.searchsorted(z[0], w, side='right', out_int32=True); torch.searchsorted(x, v)
    torch.searchsorted(x, y, sorter=x.argsort()); torch.searchsorted(v, v, side='up')
    torch.searchsorted(i[0].sort()[0], 0.5); torch.searchsorted(s, s); torch.searchsorted(x, 1)
    torch.bucketize(x, v.sort()[0]); torch.bucketize(i, z[0], right=True)
    torch.bucketize(2, z[0]); torch.bucketize(v, x); torch.isin(i, z[0]); torch.isin(w, w)
    torch.isin(i, 1, invert=True); torch.isin(2, i); torch.isin(x, e)
    i.unique(return_inverse=True, return_counts=True)
    i.unique(dim=1, return_inverse=True, return_counts=True); m.unique(return_counts=True)
    torch.cat([i, i]).unique(dim=0, return_counts=True); i.unique_consecutive(True, True)
    i.T.unique_consecutive(dim=0); i[0].bincount(); i[0].bincount(v, 5); (-i[0] - 1).bincount()
    i[0, :0].bincount(minlength=2); v.bincount(); i[0].bincount(i[1]); x.dist(y); x.dist(v, 1)
    x.dist(y, torch.inf); x.dist(x); x.dist(y, 0); i.dist(i); torch.cdist(x, y)
    torch.cdist(x, x); torch.cdist(c.mT, x, p=1); torch.cdist(x, y, 3); torch.cdist(x, e)
    torch.cdist(x, y, torch.inf); torch.cdist(x, y, 0); torch.cdist(x, y, -1); torch.cdist(x, c)
    torch.cdist(v, v); torch.cdist(x, y, compute_mode='donot_use_mm_for_euclid_dist')
    torch.cdist(x, y, 0.5); torch.trapezoid(c); torch.trapezoid(c, v, dim=1)
    torch.trapezoid(x, y); torch.trapezoid(x, dx=2, dim=0); torch.trapezoid(i)
    torch.trapezoid(e, dim=0); torch.trapezoid(c, v); torch.trapezoid(s); torch.trapezoid(v, x)
    torch.trapezoid(c.mT, x[:1]); torch.trapz(x, v); torch.cumulative_trapezoid(x, v)
    torch.trapezoid(m); x.diff(prepend=y[:, :1]); x.diff(2, 0, y, y); x.diff(append=v); m.diff()
    x.diff(0); x.diff(-1); x.diff(5); x.all(dim=(0, 1)); z.any(dim=(), keepdim=True)
    z.count_nonzero((0, 1)); i.argmax(keepdim=True); x.norm(dtype=torch.float64); i.logsumexp(1)
    x.std(dim=None, correction=0); x.sum(None); m.max(1)
    x.norm('nuc'); c.norm('fro', (1, 2)); c.norm('nuc'); x.norm(1, dtype=torch.float64)
    x.cov(); v.cov(correction=0); x.cov(fweights=i[0], aweights=p[0]); c.cov(); i.cov(); x.conj()
    x.cov(aweights=-p[0]); x.cov(fweights=v); c[0].corrcoef(); torch.real(x)
    torch.cdist(c.view(-1, 1).expand(-1, 3).repeat(2, 1), x); torch.cdist(x, y, compute_mode='a')
    torch.cdist(z, z, compute_mode='use_mm_for_euclid_dist')""",
]

# PyTorch lacks these derivatives and batching rules.
BEYOND_PYTORCH = (r"(grad|jvp) .*(unique|bincount|dist\(y, 0)|jvp .*cdist"
                  r"|vmap .*(median\(e\)|aweights)")
# Its tangent of logcumsumexp underflows, there is no true one of a median of nothing, and under
# vmap it takes dim=() for all dimensions.
WRONG_IN_PYTORCH = r"jvp (\(500|torch.logcumsumexp\(e, 0|.*median\(e\))|vmap z.any"

examine_all(EXPRESSIONS, draw, f"{BEYOND_PYTORCH}|{WRONG_IN_PYTORCH}")

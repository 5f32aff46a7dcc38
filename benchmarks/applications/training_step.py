"""A training step of one transformer block, as people write it: about 190 launches."""

import torch
import torch.nn.functional as F
from torch import nn

from ncu_topdown import profile_step

B, T, D, H, VOCABULARY = 4, 1024, 1024, 16, 16001


class RMSNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.w = nn.Parameter(torch.ones(D))

    def forward(self, x):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.w


def rotary(x, cos, sin):
    a, b = x.chunk(2, dim=-1)
    return (x * cos + torch.cat((-b, a), dim=-1) * sin).to(x.dtype)


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        ffn = int(8 * D / 3)
        self.emb = nn.Embedding(VOCABULARY, D)
        self.n1, self.n2 = RMSNorm(), RMSNorm()
        self.qkv, self.o = nn.Linear(D, 3 * D, bias=False), nn.Linear(D, D, bias=False)
        self.up, self.down = nn.Linear(D, 2 * ffn, bias=False), nn.Linear(ffn, D, bias=False)
        self.head = nn.Linear(D, VOCABULARY, bias=False)
        angles = torch.outer(torch.arange(T), 1e4 ** (-torch.arange(0, 64, 2) / 64)).repeat(1, 2)
        self.register_buffer("cos", angles.cos())
        self.register_buffer("sin", angles.sin())

    def forward(self, tokens, targets):
        x = self.emb(tokens)
        q, k, v = self.qkv(self.n1(x)).view(B, T, 3, H, 64).permute(2, 0, 3, 1, 4)
        q, k = rotary(q, self.cos, self.sin), rotary(k, self.cos, self.sin)
        a = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.o(a.transpose(1, 2).reshape(B, T, D))
        g, u = self.up(self.n2(x)).chunk(2, dim=-1)
        x = x + self.down(F.silu(g) * u)
        return F.cross_entropy(self.head(x).flatten(0, 1), targets.flatten())


with torch.device("cuda"):
    model = Model()
    tokens, targets = torch.randint(16000, (2, B, T))
optimiser = torch.optim.AdamW(model.parameters(), 1e-4)
averages = [weight.detach().clone() for weight in model.parameters()]
for step in range(3):
    with profile_step(step == 2):
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, targets)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        for average, weight in zip(averages, model.parameters(), strict=True):
            average.lerp_(weight.detach(), 0.01)

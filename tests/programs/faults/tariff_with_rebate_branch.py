"""Electricity cost under a tariff that depends on total usage."""
import torch


def heavy(usage):
    cost = usage * 0.2
    return cost, cost.sum() * 0.05


def light(usage):
    return usage * 0.12  # blame: branch-mismatch


usage = torch.tensor([4.0, 9.0, 2.5])
cost, rebate = torch.cond(usage.sum() > 10.0, heavy, light, (usage,))
print(cost, rebate)

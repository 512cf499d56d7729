"""FCF-Res and Trans-CNN Net in PyTorch, with our layers and as many parameters."""

import timm
import torch
from timm.layers import build_sincos2d_pos_embed
from torch import Tensor, nn
from torch.nn import functional

CLASSES = 3


def attention(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    by_head = (each.unflatten(-1, (heads, -1)).transpose(1, 2) for each in (query, key, value))
    return functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)


def feed_forward(width: int, ratio: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(
        nn.Linear(width, ratio * width), activation, nn.Linear(ratio * width, width)
    )


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv, self.project = nn.Linear(width, 3 * width, False), nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(tokens).chunk(3, -1)
        return self.project(attention(query, key, value, self.heads))


class Encoder(nn.Module):
    def __init__(self, width: int, heads: int, ratio: int, post_norm: bool) -> None:
        super().__init__()
        self.post_norm = post_norm
        self.attention = SelfAttention(width, heads)
        self.mlp = feed_forward(width, ratio, nn.ReLU() if post_norm else nn.GELU())
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        if self.post_norm:
            tokens = self.first_norm(tokens + self.attention(tokens))
            return self.second_norm(tokens + self.mlp(tokens))
        tokens = tokens + self.attention(self.first_norm(tokens))
        return tokens + self.mlp(self.second_norm(tokens))


class Performer(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.kqv = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 192))
        self.project = nn.Linear(64, 64)
        self.mlp = nn.Sequential(nn.LayerNorm(64), feed_forward(64, 1, nn.GELU()))
        self.features = nn.Parameter(nn.init.orthogonal_(torch.empty(32, 64), 32**0.5), False)

    def forward(self, tokens: Tensor) -> Tensor:
        key, query, value = self.kqv(tokens).chunk(3, -1)
        key, query = (
            torch.exp(each @ self.features.t() - each.square().sum(-1, True) / 2) * 32**-0.5
            for each in (key, query)
        )
        total = (query * key.sum(1, True)).sum(-1, True)
        tokens = value + self.project(query @ (key.transpose(1, 2) @ value) / (total + 1e-8))
        return tokens + self.mlp(tokens)


class FCFRes(nn.Module):
    size = 256

    def __init__(self, size: int = size, pretrained: bool = False) -> None:
        super().__init__()
        self.size = size
        self.cnn = timm.create_model("resnet50.a1_in1k", pretrained, in_chans=1, num_classes=512)
        self.performers = nn.ModuleList([Performer(49), Performer(576)])
        self.patches = nn.Linear(576, 512)
        self.class_token = nn.Parameter(torch.zeros(1, 1, 512))
        self.register_buffer("positions", build_sincos2d_pos_embed([size // 16] * 2, 512))
        self.encoders = nn.Sequential(*(Encoder(512, 8, 2, False) for _ in range(5)))
        self.norm = nn.LayerNorm(512)
        self.fct_attention = nn.Sequential(nn.LayerNorm(512), SelfAttention(512, 8))
        self.fct_mlp = nn.Sequential(nn.LayerNorm(1024), feed_forward(1024, 2, nn.GELU()))
        self.heads = nn.ModuleList(nn.Linear(width, CLASSES) for width in (1024, 512, 512))

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        tokens = functional.unfold(images, 7, padding=2, stride=4).transpose(1, 2)
        for performer, side in zip(self.performers, (self.size // 4, self.size // 8), strict=True):
            grid = performer(tokens).transpose(1, 2).unflatten(2, (side, side))
            tokens = functional.unfold(grid, 3, padding=1, stride=2).transpose(1, 2)
        tokens = self.patches(tokens) + self.positions
        tokens = torch.cat([self.class_token.expand(len(images), 1, -1), tokens], 1)
        local, overall = self.cnn(images), self.norm(self.encoders(tokens)[:, 0])
        pair = torch.stack([local, overall], 1)
        fused = (pair + self.fct_attention(pair)).flatten(1)
        features = (fused + self.fct_mlp(fused), local, overall)
        return tuple(head(each) for head, each in zip(self.heads, features, strict=True))

    def loss(self, outputs: tuple[Tensor, ...], labels: Tensor) -> Tensor:
        fused, cnn, vit = (each.float() for each in outputs)
        kl = functional.kl_div(vit.log_softmax(1), cnn.detach().softmax(1), reduction="batchmean")
        return sum(functional.cross_entropy(each, labels) for each in (fused, cnn)) + 0.6 * kl


class TransCNN(nn.Module):
    size = 224

    def __init__(self) -> None:
        super().__init__()
        vgg = timm.create_model("vgg19", in_chans=1).features
        self.early, self.late = vgg[:10], vgg[10:]
        self.patches = nn.Conv2d(3, 128, 16, 16)
        self.class_token = nn.Parameter(torch.zeros(1, 1, 128))
        self.positions = nn.Parameter(torch.zeros(197, 128))
        self.first = Encoder(128, 4, 4, True)
        self.others = nn.Sequential(*(Encoder(128, 4, 4, True) for _ in range(4)))
        self.query, self.project, self.key, self.value = (
            nn.Linear(128, 128, False) for _ in range(4)
        )
        self.local = nn.Sequential(
            nn.Linear(512, 4096), nn.ReLU(), nn.Linear(4096, 1024), nn.ReLU(), nn.Linear(1024, 256)
        )
        self.overall, self.head = nn.Linear(128, 256), nn.Linear(512, CLASSES)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        features = self.early(images)
        tokens = self.patches(images.expand(-1, 3, -1, -1)).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(len(images), 1, -1), tokens], 1)
        tokens, places = self.first(tokens + self.positions), features.flatten(2).transpose(1, 2)
        tokens = tokens + self.project(attention(self.query(tokens), places, places, 2))
        answers = attention(places, self.key(tokens), self.value(tokens), 2)
        features = self.late(features + answers.transpose(1, 2).reshape(features.shape))
        local, overall = self.local(features.mean((2, 3))), self.overall(self.others(tokens)[:, 0])
        return (self.head(torch.cat([local, overall], 1)),)

    def loss(self, outputs: tuple[Tensor, ...], labels: Tensor) -> Tensor:
        return functional.cross_entropy(outputs[0].float(), labels)


NETWORKS: dict[str, type[nn.Module]] = {"fcf_res": FCFRes, "trans_cnn": TransCNN}

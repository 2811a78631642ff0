"""The convolution block that both networks are made of."""

from torch import nn
from torch.nn.utils import fuse_conv_bn_eval


class ConvBlock(nn.Sequential):
    """Convolution, batch norm and ReLU, in `ndim` dimensions."""

    def __init__(self, ndim: int, inputs: int, outputs: int, stride: int = 1) -> None:
        conv, norm = (nn.Conv2d, nn.BatchNorm2d) if ndim == 2 else (nn.Conv3d, nn.BatchNorm3d)
        super().__init__(
            conv(inputs, outputs, 3, stride, 1, bias=False), norm(outputs), nn.ReLU(inplace=True)
        )


def conv_pair(ndim: int, inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(ConvBlock(ndim, inputs, outputs, stride), ConvBlock(ndim, outputs, outputs))


def fold_norms(network: nn.Module) -> None:
    """Merge each batch norm into its convolution. The network can no longer be trained or saved."""
    for block in network.eval().modules():
        if isinstance(block, ConvBlock):
            conv, norm, _ = block
            assert isinstance(conv, nn.Conv2d | nn.Conv3d)
            assert isinstance(norm, nn.BatchNorm2d | nn.BatchNorm3d)
            block[0], block[1] = fuse_conv_bn_eval(conv, norm), nn.Identity()

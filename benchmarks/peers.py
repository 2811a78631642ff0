"""nnU-Net's own predictor and MONAI's sliding-window SwinUNETR, with random weights, from array to mask."""

import contextlib
import io

import torch
from monai.inferers import sliding_window_inference
from monai.networks.nets import SwinUNETR

with contextlib.redirect_stdout(io.StringIO()):  # it asks for folders that are not needed here
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
    from nnunetv2.utilities.get_network_from_plans import get_network_from_plans
    from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

NNUNET_TILE, SWIN_TILE, SWIN_OVERLAP = (96, 160, 160), (96, 96, 96), 0.25


def _plans(ndim):
    """What its planner gives for 512 px frames and for coronary CT, at the scan's own spacing."""
    widths = [32, 64, 128, 256, 512, 512, 512, 512] if ndim == 2 else [32, 64, 128, 256, 320, 320]
    stages = len(widths)
    network = {
        "n_stages": stages,
        "features_per_stage": widths,
        "conv_op": f"torch.nn.Conv{ndim}d",
        "kernel_sizes": [[3] * ndim] * stages,
        "strides": [[1] * ndim] + [[2] * ndim] * (stages - 1),
        "n_conv_per_stage": [2] * stages,
        "n_conv_per_stage_decoder": [2] * (stages - 1),
        "conv_bias": True,
        "norm_op": f"torch.nn.InstanceNorm{ndim}d",
        "norm_op_kwargs": {"affine": True},
        "nonlin": "torch.nn.LeakyReLU",
        "nonlin_kwargs": {"inplace": True},
    }
    configuration = {
        "preprocessor_name": "DefaultPreprocessor",
        "patch_size": [512, 512] if ndim == 2 else NNUNET_TILE,
        "spacing": [1] * ndim,
        "normalization_schemes": ["ZScoreNormalization"],
        "use_mask_for_norm": [False],
        "architecture": {
            "network_class_name": "dynamic_network_architectures.architectures.unet.PlainConvUNet",
            "arch_kwargs": network,
            "_kw_requires_import": ["conv_op", "norm_op", "nonlin"],
        },
    }
    for what in ("data", "seg", "probabilities"):
        configuration[f"resampling_fn_{what}"] = "resample_data_or_seg_to_shape"
        configuration[f"resampling_fn_{what}_kwargs"] = {"is_seg": what == "seg"}
    order = {"transpose_forward": [0, 1, 2], "transpose_backward": [0, 1, 2]}
    properties = {"foreground_intensity_properties_per_channel": {"0": {}}}
    return PlansManager({"configurations": {"only": configuration}} | order | properties)


def nnunet(ndim, device):
    """One fold, without mirroring. Frames go in as the slices of a stack."""
    plans = _plans(ndim)
    chosen = plans.get_configuration("only")
    parts = (
        getattr(chosen, f"network_arch_{part}")
        for part in ("class_name", "init_kwargs", "init_kwargs_req_import")
    )
    network = get_network_from_plans(*parts, 1, ndim, deep_supervision=False)
    dataset = {
        "labels": {"background": 0} | {str(n): n for n in range(1, ndim)},
        "channel_names": {"0": "scan"},
    }
    options = {"perform_everything_on_device": device != "cpu", "allow_tqdm": False}
    predictor = nnUNetPredictor(use_mirroring=False, device=torch.device(device), **options)
    predictor.manual_initialization(
        network, plans, chosen, [network.state_dict()], dataset, "nnUNetTrainer", None
    )
    return lambda pixels: predictor.predict_single_npy_array(
        pixels.reshape(1, -1, *pixels.shape[-2:]).astype("float32"), {"spacing": [1, 1, 1]}
    )


def swin_unetr(ndim, device):
    network = SwinUNETR(1, ndim, feature_size=48, spatial_dims=ndim).eval().to(device)

    @torch.inference_mode()
    def run(pixels):
        image = torch.from_numpy(pixels).to(device, torch.float32).reshape(-1, 1, *pixels.shape[-ndim:])
        window = (512, 512) if ndim == 2 else SWIN_TILE
        logits = sliding_window_inference(
            (image - image.mean()) / image.std(), window, 1, network, SWIN_OVERLAP
        )
        return logits.argmax(1).cpu().numpy()

    return run

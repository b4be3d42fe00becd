# Wanted packages whose source is not, or no longer, on the package index. `add` and `install` take these from their
# repositories. A bundled recipe goes before a row. None of these rows has been built, and cuwheel says so.
#
#   git     The repository.
#   index   What the index has under the name: nothing (`absent`), an `unrelated` project, or an `outdated` release.
#   subdir  The folder of the build files, if the repository has several packages.
#   env     The variables without which the build leaves out its kernels.

apex: {git: "https://github.com/NVIDIA/apex", index: unrelated, env: {APEX_CPP_EXT: "1", APEX_CUDA_EXT: "1"}}
cubvh: {git: "https://github.com/ashawkey/cubvh", index: absent}
cumesh: {git: "https://github.com/JeffreyXiang/CuMesh", index: outdated}
deep-gemm: {git: "https://github.com/deepseek-ai/DeepGEMM", index: outdated}
detectron2: {git: "https://github.com/facebookresearch/detectron2", index: absent}
diff-gaussian-rasterization: {git: "https://github.com/graphdeco-inria/diff-gaussian-rasterization", index: absent}
flash-mla: {git: "https://github.com/deepseek-ai/FlashMLA", index: outdated}
flex-gemm: {git: "https://github.com/JeffreyXiang/FlexGEMM", index: absent}
fused-ssim: {git: "https://github.com/rahul-goel/fused-ssim", index: absent}
groundingdino: {git: "https://github.com/IDEA-Research/GroundingDINO", index: absent}
nunchaku: {git: "https://github.com/nunchaku-ai/nunchaku", index: unrelated}
nvdiffrast: {git: "https://github.com/NVlabs/nvdiffrast", index: absent}
pointnet2-ops: {git: "https://github.com/erikwijmans/Pointnet2_PyTorch", index: absent, subdir: pointnet2_ops_lib}
pyg-lib: {git: "https://github.com/pyg-team/pyg-lib", index: absent}
pytorch3d: {git: "https://github.com/facebookresearch/pytorch3d", index: outdated}
sageattention: {git: "https://github.com/thu-ml/SageAttention", index: outdated}
sageattn3: {git: "https://github.com/thu-ml/SageAttention", index: absent, subdir: sageattention3_blackwell}
simple-knn: {git: "https://github.com/camenduru/simple-knn", index: unrelated}
tinycudann: {git: "https://github.com/NVlabs/tiny-cuda-nn", index: absent, subdir: bindings/torch}
torchsparse: {git: "https://github.com/mit-han-lab/torchsparse", index: absent}

from napari_vesselseg.cli import main

main()

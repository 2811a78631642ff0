name: napari-vesselseg
display_name: Vesselseg
categories: [Segmentation, IO]
contributions:
  commands:
    - id: napari-vesselseg.panel
      title: Open the vessel panel
      python_name: napari_vesselseg.widgets.panel:VesselPanel
    - id: napari-vesselseg.read
      title: Open an angiogram, a cardiac CT or a mask
      python_name: napari_vesselseg.widgets.contributions:get_reader
    - id: napari-vesselseg.write
      title: Save a mask on its source's grid
      python_name: napari_vesselseg.widgets.contributions:write_mask
    - id: napari-vesselseg.angiogram
      title: Simulated angiogram
      python_name: napari_vesselseg.widgets.contributions:angiogram_sample
    - id: napari-vesselseg.cine
      title: Simulated cine
      python_name: napari_vesselseg.widgets.contributions:cine_sample
    - id: napari-vesselseg.ct
      title: Simulated cardiac CT
      python_name: napari_vesselseg.widgets.contributions:ct_sample
  widgets:
    - command: napari-vesselseg.panel
      display_name: Vessels
  readers:
    - command: napari-vesselseg.read
      accepts_directories: true
      # DICOM files have any name, so the reader is offered every file and looks inside.
      filename_patterns: ["*"]
  writers:
    - command: napari-vesselseg.write
      display_name: Vessel mask
      layer_types: [labels]
      filename_extensions: [.nii.gz, .nii, .nrrd, .mha, .tif, .tiff, .png, .pgm, .bmp]
  sample_data:
    - {key: angiogram, display_name: Simulated angiogram, command: napari-vesselseg.angiogram}
    - {key: cine, display_name: Simulated cine, command: napari-vesselseg.cine}
    - {key: ct, display_name: Simulated cardiac CT, command: napari-vesselseg.ct}

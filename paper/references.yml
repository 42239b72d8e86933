kim:
  type: article
  title: Space-efficient terrain rendering using constrained Delaunay triangulation
  author: ["Kim, Sung-Soo", "Park, Jong-Hyun"]
  date: 2002
  page-range: 2441-2443
  parent:
    type: proceedings
    title: IEEE conference proceedings 0-7803-7536-X
delatin:
  type: repository
  title: "pydelatin, a wrapper of hmm, of which Delatin is a port"
  url: https://github.com/kylebarron/pydelatin
martini:
  type: repository
  title: "pymartini, a port of Martini: right-triangulated irregular networks"
  url: https://github.com/kylebarron/pymartini
draco:
  type: repository
  title: Draco, a compressor of meshes and point clouds
  url: https://github.com/google/draco
sz3:
  type: repository
  title: "SZ3: a modular error-bounded lossy compression framework for scientific datasets"
  url: https://github.com/szcompressor/SZ3
sperr:
  type: repository
  title: SPERR, a wavelet compressor with a bound on each point's error
  url: https://github.com/NCAR/SPERR

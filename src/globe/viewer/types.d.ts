// CesiumJS is a classic script, which main.js loads.
declare const Cesium: typeof import("cesium");

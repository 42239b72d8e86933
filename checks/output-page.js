// The browser's half of output.js: draws a .glb with three.js, and reports what reached the screen.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const SIZE = 512;
const renderer = new THREE.WebGLRenderer({ alpha: true, preserveDrawingBuffer: true });
renderer.setSize(SIZE, SIZE);

/** A PNG of coloured tiles, given as rows of CSS colours. */
window.tiles = (rows) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64 * rows[0].length, height: 64 * rows.length });
  const context = canvas.getContext("2d");
  rows.forEach((row, y) =>
    row.forEach((colour, x) => {
      context.fillStyle = colour;
      context.fillRect(64 * x, 64 * y, 64, 64);
    }),
  );
  return canvas.toDataURL();
};

/** Looks at the model's middle from each direction. Back faces are culled, so one that points inward is a hole. */
window.look = async (url, views, lit) => {
  const { scene } = await new GLTFLoader().loadAsync(url);
  const mesh = scene.getObjectByName("terrain");
  if (!lit) mesh.material = new THREE.MeshBasicMaterial({ map: mesh.material.map });
  const box = new THREE.Box3().setFromObject(scene);
  const centre = box.getCenter(new THREE.Vector3());
  const reach = Math.max(...box.getSize(new THREE.Vector3()).toArray()) / 2;
  const sun = new THREE.DirectionalLight(0xffffff, 3);
  scene.add(sun, new THREE.AmbientLight(0xffffff, 0.15));

  return views.map(({ from, up, zoom = 1 }) => {
    const half = reach / zoom;
    const camera = new THREE.OrthographicCamera(-half, half, half, -half, reach, 7 * reach);
    camera.position.set(...from).setLength(4 * reach).add(centre);
    camera.up.set(...up);
    camera.lookAt(centre);
    sun.position.set(-1, 0.6, 0.7).applyQuaternion(camera.quaternion);
    renderer.render(scene, camera);

    const gl = renderer.getContext();
    const pixels = new Uint8Array(4 * SIZE * SIZE);
    gl.readPixels(0, 0, SIZE, SIZE, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
    const pixel = (x, y) => [...pixels.subarray(4 * (y * SIZE + x), 4 * (y * SIZE + x + 1))];
    const middle = [];
    for (let y = SIZE / 4; y < (3 * SIZE) / 4; y++) {
      for (let x = SIZE / 4; x < (3 * SIZE) / 4; x++) middle.push(pixel(x, y));
    }
    return {
      triangles: renderer.info.render.triangles,
      holes: middle.filter((colour) => colour[3] === 0).length,
      colours: new Set(middle.map(String)).size,
      // Top left, top right, bottom left and bottom right of the centre; WebGL counts rows from the bottom.
      quarters: [[3, 5], [5, 5], [3, 3], [5, 3]].map(([x, y]) => pixel((x * SIZE) / 8, (y * SIZE) / 8).slice(0, 3)),
      png: renderer.domElement.toDataURL(),
    };
  });
};

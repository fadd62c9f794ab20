// Draws one model at a time, for the contact sheet.
import * as THREE from 'three';
import { openStudio } from './studio.js';

let studio;

export async function open(settings) {
  studio = await openStudio(settings);
}

// Returns a data URL. `clip` is an index, or null for the stored pose. `bare` is Wayfare's material for a
// mesh that has none, where it departs from glTF on purpose.
export async function picture({ path, scale, eye, centre, clip, time }, bare) {
  const { renderer, scene, camera, loader } = studio;
  const { scene: model, animations, parser } = await loader.loadAsync(`models/${encodeURI(path)}`);
  model.scale.setScalar(scale);
  model.traverse((node) => {
    if (node.material && !parser.associations.get(node.material) && !node.material.vertexColors) {
      node.material.color.fromArray(bare.color);
      Object.assign(node.material, { metalness: bare.metallic, roughness: bare.roughness });
    }
    if (node.isLineLoop) { // WebGPURenderer refuses these.
      const { index, attributes } = node.geometry, points = index?.array ?? [...Array(attributes.position.count).keys()];
      node.geometry.setIndex([...points, points[0]]);
      node.isLineLoop = false;
    }
    node.frustumCulled = false;
    node.receiveShadow = node.isMesh;
    node.castShadow = node.isMesh && !node.material.transparent && !node.material.transmission;
  });
  if (clip !== null) {
    const mixer = new THREE.AnimationMixer(model);
    mixer.clipAction(animations[clip]).play();
    mixer.setTime(time);
  }
  camera.position.set(...eye);
  camera.lookAt(...centre);
  studio.fitShadows();
  scene.add(model);
  await new Promise(requestAnimationFrame); // Shadows are drawn once for each animation frame.
  renderer.render(scene, camera);
  const url = renderer.domElement.toDataURL();
  scene.remove(model);
  return url;
}

// A three.js renderer, sky, sun and loader that are set up from one of Wayfare's environments.
import * as THREE from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';

const SKY_ROWS = 64;

// The sky has one colour above the horizon and the ground's below it.
function skyOf({ horizon, ground }) {
  const texels = Array.from({ length: 2 * SKY_ROWS ** 2 }, (_, i) => [...(i < SKY_ROWS ** 2 ? ground : horizon), 1]);
  const halves = Uint16Array.from(texels.flat(), THREE.DataUtils.toHalfFloat);
  const sky = new THREE.DataTexture(halves, 2 * SKY_ROWS, SKY_ROWS, THREE.RGBAFormat, THREE.HalfFloatType);
  const filters = { minFilter: THREE.LinearFilter, magFilter: THREE.LinearFilter };
  return Object.assign(sky, filters, { mapping: THREE.EquirectangularReflectionMapping, needsUpdate: true });
}

export async function openStudio({ size, samples, shadowSize, shadowRadius, shadowLead, fovY, environment }) {
  const renderer = new THREE.WebGPURenderer({ canvas: document.querySelector('canvas'), antialias: samples > 1 });
  renderer.setSize(...size);
  renderer.toneMapping = THREE.NeutralToneMapping;
  renderer.shadowMap.enabled = true;
  await renderer.init();
  if (!renderer.backend.isWebGPUBackend) throw new Error('fell back to WebGL');

  const scene = new THREE.Scene();
  scene.background = new THREE.Color(...environment.horizon);
  scene.environment = skyOf(environment);
  scene.environmentIntensity = environment.ambient;
  const sun = new THREE.DirectionalLight(new THREE.Color(...environment.sun_color), environment.sun_intensity);
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(shadowSize);
  sun.shadow.normalBias = (3 * shadowRadius) / shadowSize;
  const reach = shadowRadius;
  Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: 4 * reach });
  scene.add(sun, sun.target);

  const camera = new THREE.PerspectiveCamera(THREE.MathUtils.radToDeg(fovY), size[0] / size[1], 0.1, 1000);
  return {
    renderer,
    scene,
    camera,
    loader: new GLTFLoader()
      .setMeshoptDecoder(MeshoptDecoder)
      .setDRACOLoader(new DRACOLoader())
      .setKTX2Loader(new KTX2Loader().detectSupport(renderer)),
    // Puts the shadow map where Wayfare's one cascade is.
    fitShadows() {
      camera.getWorldDirection(sun.target.position).multiplyScalar(shadowLead * shadowRadius).add(camera.position);
      sun.position.set(...environment.sun_direction).setLength(-2 * shadowRadius).add(sun.target.position);
    },
  };
}
